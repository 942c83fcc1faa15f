package dev.tidemark.ingest.condition;

import dev.tidemark.ingest.Setting;
import io.trino.sql.parser.ParsingException;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.tree.Expression;

import java.io.PrintStream;

import static dev.tidemark.ingest.Setting.invalid;

/**
 * Trino's parser. It shares one ANTLR runtime with Debezium's parsers, which are of an older version. That runtime reads Trino's grammar too,
 * but prints a warning to standard error when the grammar's classes load, and has no setting against it. So they are loaded here, without it.
 */
final class ConditionParser
{
    private static final SqlParser PARSER = loadQuietly();

    private ConditionParser() {}

    static Expression parse(String text)
    {
        try {
            return PARSER.createExpression(text);
        }
        catch (ParsingException e) {
            throw invalid("%s is not valid SQL: %s. It arrived as: %s. %s", Setting.BECOMES, e.getMessage(), text, Quoting.ADVICE);
        }
    }

    private static SqlParser loadQuietly()
    {
        PrintStream standardError = System.err;
        System.setErr(new PrintStream(standardError, true, standardError.charset())
        {
            @Override
            public PrintStream printf(String format, Object... arguments)
            {
                return format.startsWith("ANTLR ") ? this : super.printf(format, arguments);
            }
        });
        try {
            SqlParser parser = new SqlParser();
            parser.createExpression("true");
            return parser;
        }
        finally {
            System.setErr(standardError);
        }
    }
}
