package dev.tidemark.writer.file;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;
import static java.util.Locale.ROOT;

/**
 * How much a manifest records about a column.
 *
 * @param length to which the bounds of text and bytes are cut; 0 for no bounds at all
 */
record StatsMode(boolean countsNulls, int length)
{
    static final StatsMode NONE = new StatsMode(false, 0);
    static final StatsMode KEY = new StatsMode(true, 128);

    private static final Pattern TRUNCATE = Pattern.compile("truncate\\(([1-9]\\d{0,8})\\)");

    static List<StatsMode> ofColumns(TableSchema schema, String tableMode)
    {
        Options options = schema.options();
        int kept = OptionKeys.METADATA_STATS_KEEP_FIRST_N_COLUMNS.get(options);
        return IntStream.range(0, schema.fields().size())
                .mapToObj(column -> OptionKeys.FIELD_STATS_MODE.of(schema.fields().get(column).name()).get(options)
                        .map(StatsMode::parse)
                        .orElseGet(() -> kept >= 0 && column >= kept ? NONE : parse(tableMode)))
                .toList();
    }

    private static StatsMode parse(String text)
    {
        String mode = text.strip().toLowerCase(ROOT);
        Matcher truncate = TRUNCATE.matcher(mode);
        if (truncate.matches()) {
            return new StatsMode(true, Integer.parseInt(truncate.group(1)));
        }
        return switch (mode) {
            case "none" -> NONE;
            case "counts" -> new StatsMode(true, 0);
            case "full" -> new StatsMode(true, Integer.MAX_VALUE);
            default -> throw error(PAIMON_INVALID_DEFINITION, "Statistics mode '%s' must be none, counts, truncate(n) or full", text);
        };
    }
}
