package dev.tidemark.conformance;

import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeJsonParser;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

import java.util.ArrayList;
import java.util.List;

import static dev.tidemark.testing.Definitions.splitAtTopLevel;

/**
 * Parses Paimon's types from text such as {@code id INT NOT NULL, tags MAP<STRING, ROW<a INT, b DECIMAL(5, 2)>>}.
 */
public final class PaimonTypes
{
    private PaimonTypes() {}

    public static RowType columns(String text)
    {
        List<DataField> fields = new ArrayList<>();
        for (String column : splitAtTopLevel(text)) {
            int space = column.indexOf(' ');
            fields.add(new DataField(fields.size(), column.substring(0, space), type(column.substring(space + 1))));
        }
        return new RowType(fields);
    }

    public static DataType type(String text)
    {
        int open = text.indexOf('<');
        if (open < 0 || text.startsWith("VECTOR")) {
            return DataTypeJsonParser.parseAtomicTypeSQLString(text);
        }
        String inside = text.substring(open + 1, text.lastIndexOf('>'));
        DataType type = switch (text.substring(0, open).strip()) {
            case "ARRAY" -> DataTypes.ARRAY(type(inside));
            case "MULTISET" -> DataTypes.MULTISET(type(inside));
            case "MAP" -> DataTypes.MAP(type(splitAtTopLevel(inside).getFirst()), type(splitAtTopLevel(inside).getLast()));
            case "ROW" -> columns(inside);
            default -> throw new IllegalArgumentException("Unknown type: " + text);
        };
        return type.copy(!text.endsWith("NOT NULL"));
    }
}
