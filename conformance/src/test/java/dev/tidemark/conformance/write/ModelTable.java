package dev.tidemark.conformance.write;

import com.google.common.collect.Iterables;
import dev.tidemark.conformance.Change;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.row.RowKind;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.conformance.Change.row;

/**
 * A random table of the columns {@code (p, k, s, n, v)} and the plain map that says what it must hold. It draws only
 * records whose outcome does not depend on when files are compacted.
 */
final class ModelTable
{
    static final int KEY = 1;
    private static final int SEQUENCE = 2;
    private static final int NUMBER = 3;
    private static final int TEXT = 4;

    enum Rule
    {
        LAST,
        HIGHEST_SEQUENCE,
        FIRST,
        NON_NULL,
        SUM,
    }

    private final Random random;
    private final Rule rule;
    private final Map<String, String> options = new LinkedHashMap<>();
    private final Map<Object, List<Object>> rows = new HashMap<>();
    private final int keys;
    private final boolean keysMove;
    private final boolean textKeys;
    private int addedColumns;

    ModelTable(Random random, Rule rule)
    {
        this.random = random;
        this.rule = rule;
        this.keys = random.nextInt(4) == 0 ? 1500 : random.nextInt(5, 80);
        this.textKeys = random.nextBoolean();
        this.keysMove = rule != Rule.HIGHEST_SEQUENCE && random.nextInt(5) == 0;
        boolean partitioned = keysMove || random.nextBoolean();
        options.put("primary-key", partitioned && !keysMove ? "p,k" : "k");
        if (partitioned) {
            options.put("partition", "p");
        }
        options.put("bucket", keysMove ? "-1" : pick("1", "3", "-1"));
        options.put("dynamic-bucket.target-row-num", String.valueOf(keys / 3));
        options.putAll(switch (rule) {
            case LAST -> Map.of();
            case HIGHEST_SEQUENCE -> Map.of("sequence.field", "s");
            case FIRST -> Map.of("merge-engine", "first-row");
            case NON_NULL -> Map.of("merge-engine", "partial-update");
            case SUM -> Map.of("merge-engine", "aggregation", "fields.n.aggregate-function", "sum", "fields.s.aggregate-function", "max");
        });
        String producer = rule == Rule.FIRST ? pick("none", "lookup") : pick("none", "input", "lookup", "full-compaction");
        options.put("changelog-producer", producer);
        if (rule != Rule.FIRST && !producer.equals("full-compaction") && random.nextInt(3) == 0) {
            options.put("deletion-vectors.enabled", "true");
        }
        options.put("file.format", pick("parquet", "parquet", "orc", "avro"));
        options.put("target-file-size", pick("2 kb", "128 mb"));
        options.put("parquet.page.row.count.limit", pick("50", "20000"));
        options.put("num-sorted-run.compaction-trigger", pick("2", "3", "5"));
        options.put("write-buffer-size", "8 mb");
        options.put("lookup.cache-max-memory-size", "4 mb");
    }

    PaimonTable create(PaimonWarehouse warehouse, String name)
    {
        String columns = "p INT, k %s, s BIGINT, n BIGINT, v STRING".formatted(textKeys ? "STRING" : "BIGINT");
        return warehouse.create(name, columns, options.entrySet().stream().map(Object::toString).toArray(String[]::new));
    }

    List<List<Object>> rows()
    {
        return rows.values().stream().sorted(Comparator.comparing(Object::toString)).toList();
    }

    boolean keysMove()
    {
        return keysMove;
    }

    /**
     * Whether the changelog alone gives the rows, once everything is compacted.
     */
    boolean hasCompleteChangelog()
    {
        String producer = options.get("changelog-producer");
        return !producer.equals("none") && (rule == Rule.LAST || !producer.equals("input"));
    }

    void addColumn()
    {
        addedColumns++;
        rows.replaceAll((_, row) -> Stream.concat(row.stream(), Stream.of((Object) null)).toList());
    }

    /**
     * Records that are not yet applied.
     */
    List<Change> drawChanges()
    {
        int first = random.nextBoolean() ? 0 : random.nextInt(keys);
        return Stream.generate(() -> new Change(rule == Rule.LAST && random.nextInt(5) == 0 ? RowKind.DELETE : RowKind.INSERT, drawRow(random.nextInt(first, keys))))
                .limit(random.nextInt(keys - first) + 1)
                .toList();
    }

    void apply(List<Change> changes)
    {
        for (Change change : changes) {
            if (change.kind() == RowKind.DELETE) {
                rows.remove(change.values().get(KEY));
            }
            else {
                rows.merge(change.values().get(KEY), change.values(), this::merge);
            }
        }
    }

    record Statement(List<List<Object>> deletes, List<List<Object>> replacements, List<List<Object>> inserts) {}

    /**
     * Draws and applies a MERGE that deletes, updates, changes keys and inserts.
     */
    Statement applyStatement()
    {
        Statement statement = new Statement(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        Set<Object> taken = new HashSet<>(rows.keySet());
        int odds = random.nextBoolean() ? 3 : Math.max(3, keys / 3);
        for (int key = 0; key < keys; key++) {
            if (random.nextInt(odds) > 0) {
                continue;
            }
            List<Object> drawn = drawRow(key);
            List<Object> old = rows.get(drawn.get(KEY));
            List<Object> moved = drawRow(random.nextInt(keys));
            // Under a sequence field a delete record outlives its row only until a compaction drops it
            int action = rule == Rule.HIGHEST_SEQUENCE ? 0 : random.nextInt(4);
            if (old == null) {
                if (taken.add(drawn.get(KEY))) {
                    statement.inserts().add(drawn);
                }
                continue;
            }
            statement.deletes().add(old);
            if (action < 2) {
                statement.replacements().add(drawn);
            }
            else if (action == 2 && taken.add(moved.get(KEY))) {
                statement.replacements().add(moved);
            }
        }
        statement.deletes().forEach(row -> rows.remove(row.get(KEY)));
        Iterables.concat(statement.replacements(), statement.inserts()).forEach(row -> rows.put(row.get(KEY), row));
        return statement;
    }

    @Override
    public String toString()
    {
        return "%s keys of %s WITH %s".formatted(keys, textKeys ? "text" : "numbers", options);
    }

    private List<Object> drawRow(int key)
    {
        List<Object> row = new ArrayList<>(row(
                keysMove ? random.nextInt(3) : key % 2,
                textKeys ? "PO-" + key : key,
                random.nextInt(10),
                random.nextInt(4) == 0 ? null : random.nextInt(100),
                random.nextInt(3) == 0 ? null : "v" + random.nextInt(1000)));
        IntStream.range(0, addedColumns).forEach(_ -> row.add(random.nextBoolean() ? null : (long) random.nextInt(9)));
        return row;
    }

    private List<Object> merge(List<Object> old, List<Object> next)
    {
        return switch (rule) {
            case LAST -> next;
            case HIGHEST_SEQUENCE -> (long) next.get(SEQUENCE) >= (long) old.get(SEQUENCE) ? next : old;
            case FIRST -> old;
            case NON_NULL, SUM -> {
                List<Object> merged = new ArrayList<>(old);
                for (int column = SEQUENCE; column < old.size(); column++) {
                    if (old.get(column) != null && next.get(column) != null && rule == Rule.SUM && column < TEXT) {
                        merged.set(column, column == NUMBER ? (long) old.get(column) + (long) next.get(column) : Math.max((long) old.get(column), (long) next.get(column)));
                    }
                    else if (next.get(column) != null) {
                        merged.set(column, next.get(column));
                    }
                }
                yield merged;
            }
        };
    }

    private String pick(String... choices)
    {
        return choices[random.nextInt(choices.length)];
    }
}
