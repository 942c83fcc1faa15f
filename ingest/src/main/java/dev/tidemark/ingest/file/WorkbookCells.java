package dev.tidemark.ingest.file;

import com.google.common.base.Strings;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Limits;
import dev.tidemark.ingest.value.EncodedValues;
import dev.tidemark.ingest.value.Names;
import org.dhatim.fastexcel.reader.Cell;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.ReadingOptions;
import org.dhatim.fastexcel.reader.SheetVisibility;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;

/**
 * Reads the visible worksheet of an xlsx file that shows the best header. A formula gives the value that was saved with it.
 */
final class WorkbookCells
        implements Cells
{
    private static final int DAYS_FROM_1900_TO_1904 = 1_462;
    private static final Pattern DATE_1904 = Pattern.compile("date1904=[\"'](1|true)[\"']");
    private static final Pattern LITERALS = Pattern.compile("\"[^\"]*\"|\\[[^]]*]|\\\\.");

    private final boolean countsFrom1904;
    private final ReadableWorkbook workbook;
    private final Iterator<org.dhatim.fastexcel.reader.Row> rows;

    WorkbookCells(Path file, Names known)
            throws IOException
    {
        try {
            this.countsFrom1904 = countsFrom1904(file);
            this.workbook = new ReadableWorkbook(file.toFile(), new ReadingOptions(true, true));
        }
        catch (IOException | RuntimeException e) {
            throw damaged(e);
        }
        try {
            org.dhatim.fastexcel.reader.Sheet best = workbook.getFirstSheet();
            long bestMatches = -1;
            for (org.dhatim.fastexcel.reader.Sheet sheet : workbook.getSheets().filter(sheet -> sheet.getVisibility() == SheetVisibility.VISIBLE).toList()) {
                try (Stream<org.dhatim.fastexcel.reader.Row> top = sheet.openStream()) {
                    long matches = Row.bestHeaderScore(top.map(this::convert), known) >> Integer.SIZE;
                    if (matches > bestMatches) {
                        best = sheet;
                        bestMatches = matches;
                    }
                }
            }
            this.rows = best.openStream().iterator();
        }
        catch (IOException | RuntimeException e) {
            workbook.close();
            throw damaged(e);
        }
    }

    @Override
    public Dialect dialect()
    {
        return Dialect.WORKBOOK;
    }

    @Override
    public @Nullable Row next()
            throws IOException
    {
        try {
            return rows.hasNext() ? convert(rows.next()) : null;
        }
        catch (RuntimeException e) {
            throw damaged(e);
        }
    }

    @Override
    public void close()
            throws IOException
    {
        workbook.close();
    }

    private Row convert(org.dhatim.fastexcel.reader.Row row)
    {
        List<@Nullable Object> values = new ArrayList<>();
        row.forEach(cell -> values.add(cell == null ? null : value(cell)));
        return new Row(row.getRowNum(), values);
    }

    private @Nullable Object value(Cell cell)
    {
        Object value = cell.getValue();
        if (value instanceof BigDecimal number) {
            return isDate(cell) && number.compareTo(BigDecimal.ONE) >= 0 ? date(number) : number.stripTrailingZeros();
        }
        if (value instanceof Boolean) {
            return value;
        }
        if (value == null && cell.getFormula() != null && cell.getRawValue() == null) {
            return "=" + cell.getFormula();
        }
        return Strings.emptyToNull((value == null ? Strings.nullToEmpty(cell.getRawValue()) : value.toString()).strip());
    }

    private Object date(BigDecimal days)
    {
        LocalDateTime timestamp = EncodedValues.spreadsheetTimestamp(countsFrom1904 ? days.add(BigDecimal.valueOf(DAYS_FROM_1900_TO_1904)) : days);
        return days.stripTrailingZeros().scale() <= 0 ? timestamp.toLocalDate() : timestamp;
    }

    // The library misses the spelling that Excel uses, date1904="1"
    private static boolean countsFrom1904(Path file)
            throws IOException
    {
        try (ZipFile zip = new ZipFile(file.toFile())) {
            for (ZipEntry entry : zip.stream().filter(part -> part.getName().matches("(?i).*workbook\\d*\\.xml")).toList()) {
                if (DATE_1904.matcher(new String(zip.getInputStream(entry).readNBytes(Limits.MAX_RECORD_BYTES), UTF_8)).find()) {
                    return true;
                }
            }
            return false;
        }
    }

    private static boolean isDate(Cell cell)
    {
        int id = requireNonNullElse(cell.getDataFormatId(), 0);
        String format = LITERALS.matcher(Strings.nullToEmpty(cell.getDataFormatString())).replaceAll("").toLowerCase(ENGLISH);
        return (id >= 14 && id <= 22) || format.contains("yy") || format.contains("d");
    }

    private static IOException damaged(Exception cause)
    {
        return new IOException("it is not an xlsx workbook, or is damaged (%s)".formatted(cause.getMessage()), cause);
    }
}
