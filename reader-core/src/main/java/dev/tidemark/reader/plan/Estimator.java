package dev.tidemark.reader.plan;

import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.ColumnStats;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.AnalyzedStatistics;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveMark;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.plan.TableEstimate.Column;
import io.trino.spi.TrinoException;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

/**
 * Estimates rows and columns from the manifests, and takes what only ANALYZE can know from its last run.
 */
final class Estimator
{
    // An even sample of files says as much about null fractions and ranges as all of them
    private static final int MAX_SAMPLED_FILES = 2_000;
    private static final Set<TypeKind> COUNTABLE = EnumSet.of(TypeKind.TINYINT, TypeKind.SMALLINT, TypeKind.INT, TypeKind.BIGINT, TypeKind.DATE);

    private final TableSchema schema;
    private final List<Split> splits;
    private final List<Sample> samples = new ArrayList<>();
    private final Optional<AnalyzedStatistics> analyzed;
    private final double rows;

    Estimator(TableState state, List<Split> splits)
    {
        this.schema = state.schema();
        this.splits = splits;
        this.analyzed = state.snapshot().flatMap(snapshot -> readAnalyzed(state.table(), snapshot));
        this.rows = splits.stream().mapToDouble(Estimator::rows).sum();

        Map<String, Table> branches = new HashMap<>();
        long files = splits.stream().mapToLong(split -> split.files().size()).sum();
        long step = Math.max(1, Math.ceilDiv(files, MAX_SAMPLED_FILES));
        long index = 0;
        for (Split split : splits) {
            boolean archived = ArchiveMark.stepOf(split.branch()).isPresent();
            Table branch = branches.computeIfAbsent(split.branch(), name -> archived ? Archive.folderOf(state.table()) : state.table().onBranch(name));
            TableSchema read = archived ? ArchiveSchemas.forReading(schema.fields()) : state.schemaOf(split.branch());
            for (SplitFile file : split.files()) {
                if (index % step == 0 || index == files - 1) {
                    samples.add(new Sample(split.partition(), file.file().rowCount(), FileStatistics.of(branch, read, file.file())));
                }
                index++;
            }
        }
    }

    TableEstimate estimate(List<Field> columns)
    {
        return new TableEstimate(
                rows,
                splits.stream().mapToLong(Split::bytes).sum(),
                columns.stream().distinct().collect(toImmutableMap(Field::id, this::column)));
    }

    private Column column(Field field)
    {
        List<Bounds> all = samples.stream().map(sample -> bounds(sample, field)).toList();
        List<Bounds> withValues = all.stream().filter(bounds -> bounds.nullCount().orElse(-1) != bounds.rowCount()).toList();
        Optional<Object> min = Optional.empty();
        Optional<Object> max = Optional.empty();
        if (!withValues.isEmpty() && withValues.stream().allMatch(bounds -> bounds.min() != null)) {
            min = withValues.stream().map(bounds -> requireNonNull(bounds.min())).min(KeyOrder.ofValues(field.type()));
            max = withValues.stream().map(bounds -> requireNonNull(bounds.max())).max(KeyOrder.ofValues(field.type()));
        }
        Optional<AnalyzedStatistics.Column> found = analyzed.flatMap(
                statistics -> statistics.columns().values().stream().filter(column -> column.fieldId() == field.id()).findFirst());
        return new Column(
                nullFraction(field, all),
                distinctValues(field, found, min, max).stream().map(count -> Math.min(count, rows)).findFirst(),
                found.stream().flatMapToLong(column -> column.averageLength().stream()).asDoubleStream().findFirst(),
                min,
                max);
    }

    private Bounds bounds(Sample sample, Field field)
    {
        int partitionColumn = schema.partitionKeys().indexOf(field.name());
        if (partitionColumn < 0) {
            return sample.statistics().bounds(field.id());
        }
        ColumnStats partition = new ColumnStats(
                sample.partition(),
                sample.partition(),
                Collections.nCopies(partitionColumn + 1, sample.partition().isNull(partitionColumn) ? sample.rows() : 0));
        return Bounds.of(partition, partitionColumn, field.type(), sample.rows());
    }

    private OptionalDouble distinctValues(Field field, Optional<AnalyzedStatistics.Column> found, Optional<Object> min, Optional<Object> max)
    {
        int partitionColumn = schema.partitionKeys().indexOf(field.name());
        if (partitionColumn >= 0) {
            return OptionalDouble.of(
                    splits.stream().map(split -> split.partition().value(partitionColumn, field.type())).filter(Objects::nonNull).distinct().count());
        }
        if (schema.primaryKeys().equals(List.of(field.name()))) {
            return OptionalDouble.of(rows);
        }
        if (found.isPresent() && found.get().distinctCount().isPresent()) {
            return OptionalDouble.of(found.get().distinctCount().getAsLong());
        }
        if (field.type() instanceof Atomic atomic && COUNTABLE.contains(atomic.kind()) && min.isPresent() && max.isPresent()) {
            return OptionalDouble.of(((Long) max.get()).doubleValue() - ((Long) min.get()).doubleValue() + 1);
        }
        return schema.trimmedKey().equals(List.of(field)) ? OptionalDouble.of(rows) : OptionalDouble.empty();
    }

    private static OptionalDouble nullFraction(Field field, List<Bounds> all)
    {
        if (!field.type().nullable()) {
            return OptionalDouble.of(0);
        }
        List<Bounds> known = all.stream().filter(bounds -> bounds.nullCount().isPresent()).toList();
        double stored = known.stream().mapToDouble(Bounds::rowCount).sum();
        return stored == 0
                ? OptionalDouble.empty()
                : OptionalDouble.of(Math.min(1, known.stream().mapToDouble(bounds -> bounds.nullCount().orElseThrow()).sum() / stored));
    }

    // The keys of overlapping runs number between those of the longest and those of all
    private static double rows(Split split)
    {
        if (ArchiveMark.stepOf(split.branch()).isPresent()) {
            // About as many versions hold at any step of a period as are open at its end
            LongSummaryStatistics open = split.files().stream()
                    .map(file -> new ArchiveFile(split.bucket(), file.file()))
                    .mapToLong(file -> file.openRows() > 0 ? file.openRows() : file.file().rowCount())
                    .summaryStatistics();
            return split.mode() == Split.Mode.MERGE ? open.getMax() : open.getSum();
        }
        long all = split.files().stream().mapToLong(Estimator::rows).sum();
        if (split.mode() != Split.Mode.MERGE) {
            return all;
        }
        Map<Object, Long> runs = split.files().stream()
                .collect(groupingBy(file -> file.file().level() == 0 ? file.path() : file.file().level(), summingLong(Estimator::rows)));
        return Math.sqrt((double) Collections.max(runs.values()) * all);
    }

    private static long rows(SplitFile file)
    {
        return Math.max(
                0, file.file().rowCount() - file.file().deleteRowCount().orElse(0) - file.deletions().map(vector -> vector.cardinality().orElse(0)).orElse(0L));
    }

    // No row depends on this file, so a query does not fail for it
    private static Optional<AnalyzedStatistics> readAnalyzed(Table table, Snapshot snapshot)
    {
        try {
            return AnalyzedStatistics.read(table, snapshot);
        }
        catch (TrinoException _) {
            return Optional.empty();
        }
    }

    private record Sample(BinaryRow partition, long rows, FileStatistics statistics) {}
}
