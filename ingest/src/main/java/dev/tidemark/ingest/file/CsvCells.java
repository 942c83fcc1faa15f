package dev.tidemark.ingest.file;

import com.google.common.base.Strings;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Limits;
import dev.tidemark.ingest.value.Names;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_RECORD;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

/**
 * Reads separated values. The separator is the one under which the start of the file shows the best header.
 */
final class CsvCells
        implements Cells
{
    private static final int SAMPLE_CHARS = 1 << 16;
    private static final Pattern SEPARATOR_LINE = Pattern.compile("\"?sep=([^\"\\r\\n])\"?\\r?\\n");
    private static final Pattern DECIMAL_COMMA = Pattern.compile("-?\\d+(\\.\\d{3})*,(\\d{1,2}|\\d{4,})|-?\\d+(\\.\\d{3})+,\\d+");
    private static final Pattern DECIMAL_POINT = Pattern.compile("-?\\d+\\.(\\d{1,2}|\\d{4,})|-?(0|\\d{4,})\\.\\d+");

    private final String name;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private final Dialect dialect;
    private long charsOfRecord;

    CsvCells(String name, BufferedReader reader, Names known)
            throws IOException
    {
        this.name = name;
        String sample = sample(reader);
        Matcher declared = SEPARATOR_LINE.matcher(sample);
        char separator = declared.lookingAt()
                ? declared.group(1).charAt(0)
                : Collections.max(List.of(',', ';', '\t', '|'), comparingLong(candidate -> Row.bestHeaderScore(rows(sample, candidate).stream(), known)));
        List<String> cells = rows(sample, separator).stream().flatMap(row -> row.values().stream()).map(String::valueOf).toList();
        boolean continental = cells.stream().anyMatch(DECIMAL_COMMA.asMatchPredicate())
                || (separator == ';' && cells.stream().noneMatch(DECIMAL_POINT.asMatchPredicate()));
        this.dialect = continental ? Dialect.CONTINENTAL_CELLS : Dialect.CELLS;
        this.parser = CSVParser.parse(limited(reader), format(separator));
        this.records = parser.iterator();
        if (declared.lookingAt()) {
            records.next();
        }
    }

    @Override
    public Dialect dialect()
    {
        return dialect;
    }

    @Override
    public @Nullable Row next()
            throws IOException
    {
        long line = parser.getCurrentLineNumber() + 1;
        charsOfRecord = 0;
        try {
            return records.hasNext() ? row(line, records.next()) : null;
        }
        catch (UncheckedIOException e) {
            if (!(e.getCause() instanceof CSVException)) {
                throw requireNonNull(e.getCause());
            }
            // Where the next record starts is unknown, so this cannot be set aside
            throw error(PAIMON_INVALID_RECORD, e, "%s, line %s: a quote is not closed, or text follows a closing quote", name, line);
        }
        catch (BadEventException e) {
            throw error(PAIMON_INVALID_RECORD, e, "%s, line %s: %s", name, line, e.getRawMessage());
        }
    }

    @Override
    public void close()
            throws IOException
    {
        parser.close();
    }

    private static CSVFormat format(char separator)
    {
        return CSVFormat.DEFAULT.builder().setDelimiter(separator).setIgnoreEmptyLines(false).setIgnoreSurroundingSpaces(true).get();
    }

    private static Row row(long line, CSVRecord record)
    {
        List<@Nullable Object> values = new ArrayList<>(record.size());
        record.forEach(value -> values.add(Strings.emptyToNull(value)));
        return new Row(line, values);
    }

    /**
     * The start of the text. On a pipe it waits for one line and no more.
     */
    private static String sample(BufferedReader reader)
            throws IOException
    {
        reader.mark(SAMPLE_CHARS);
        char[] sample = new char[SAMPLE_CHARS];
        int length = 0;
        while (length < sample.length && (reader.ready() || new String(sample, 0, length).indexOf('\n') < 0)) {
            int read = reader.read(sample, length, sample.length - length);
            if (read < 0) {
                break;
            }
            length += read;
        }
        reader.reset();
        return new String(sample, 0, length);
    }

    private static List<Row> rows(String sample, char separator)
    {
        List<Row> rows = new ArrayList<>();
        try (CSVParser parser = CSVParser.parse(sample, format(separator))) {
            parser.forEach(record -> rows.add(row(0, record)));
        }
        catch (IOException | UncheckedIOException _) {
            // The sample ends inside quotes, or this is not the separator: the rows so far decide
        }
        return rows;
    }

    private Reader limited(Reader reader)
    {
        return new FilterReader(reader)
        {
            @Override
            public int read(char[] target, int offset, int length)
                    throws IOException
            {
                if (charsOfRecord > Limits.MAX_RECORD_BYTES) {
                    throw Limits.tooLarge();
                }
                int read = super.read(target, offset, length);
                charsOfRecord += read;
                return read;
            }
        };
    }
}
