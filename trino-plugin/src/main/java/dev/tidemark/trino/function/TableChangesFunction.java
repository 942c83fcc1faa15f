package dev.tidemark.trino.function;

import com.google.common.base.Enums;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.plan.ChangeRange;
import dev.tidemark.reader.plan.ChangeRange.Commits;
import dev.tidemark.reader.plan.ChangeRange.ScanMode;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.config.InstantParser;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.function.table.Argument;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;
import static java.util.Locale.ENGLISH;

/**
 * Paimon's incremental read, with the arguments of the official connector.
 */
@Internal
public final class TableChangesFunction
        extends HistoryFunction
{
    private static final String DESCRIPTION = "The records written between two snapshots, tags or times";
    private static final String SCAN_MODE = "INCREMENTAL_BETWEEN_SCAN_MODE";
    private static final String BETWEEN = "INCREMENTAL_BETWEEN";
    private static final String BETWEEN_TIMESTAMP = "INCREMENTAL_BETWEEN_TIMESTAMP";

    public TableChangesFunction(Transactions transactions)
    {
        super(transactions, "table_changes", DESCRIPTION, optional(SCAN_MODE), optional(BETWEEN), optional(BETWEEN_TIMESTAMP));
    }

    @Override
    PaimonTableHandle scan(ConnectorSession session, Tables tables, SchemaTableName name, Table table, Map<String, Argument> arguments)
    {
        ScanMode mode = find(arguments, SCAN_MODE).map(TableChangesFunction::mode).orElse(ScanMode.AUTO);
        Optional<String> between = find(arguments, BETWEEN);
        Optional<String> times = find(arguments, BETWEEN_TIMESTAMP);
        if (between.isPresent() == times.isPresent()) {
            throw error(INVALID_FUNCTION_ARGUMENT, "Give exactly one of incremental_between and incremental_between_timestamp");
        }
        ChangeRange range = between.map(ends -> ChangeRange.between(table, mode, ends))
                .orElseGet(() -> betweenTimes(session, tables, table, mode, times.orElseThrow()));
        return switch (range) {
            case Commits commits -> PaimonTableHandle.of(name, new TableState(table, commits.schema(), Optional.empty()), new Scan.Changes(commits));
            case ChangeRange.Diff diff -> {
                Scan newRows = new Scan.Difference(new TableDiff(diff.schema(), diff.before(), diff.after()), true);
                yield PaimonTableHandle.of(name, new TableState(table, diff.schema(), diff.after().snapshot()), newRows);
            }
        };
    }

    private static ChangeRange betweenTimes(ConnectorSession session, Tables tables, Table table, ScanMode mode, String times)
    {
        List<Instant> ends = Splitter.on(',').trimResults().splitToStream(times)
                .map(text -> Optional.ofNullable(Longs.tryParse(text))
                        .map(Instant::ofEpochMilli)
                        .orElseGet(() -> InstantParser.parse("Each end of incremental_between_timestamp", text, session.getTimeZoneKey().getZoneId())))
                .toList();
        if (ends.size() != 2) {
            throw error(INVALID_FUNCTION_ARGUMENT, "incremental_between_timestamp must be two times with a comma between them, but is '%s'", times);
        }
        ends.forEach(tables.settling()::await);
        return ChangeRange.between(table, mode, ends.getFirst(), ends.getLast());
    }

    private static ScanMode mode(String text)
    {
        return Enums.getIfPresent(ScanMode.class, text.toUpperCase(ENGLISH))
                .toJavaUtil()
                .orElseThrow(() -> error(INVALID_FUNCTION_ARGUMENT, "incremental_between_scan_mode must be auto, delta, changelog or diff, but is '%s'", text));
    }
}
