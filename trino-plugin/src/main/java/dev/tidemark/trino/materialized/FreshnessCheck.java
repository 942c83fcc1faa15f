package dev.tidemark.trino.materialized;

import dev.tidemark.format.Table;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.reader.Receipt;
import dev.tidemark.reader.TableState;
import dev.tidemark.trino.catalog.RelationName;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.handle.PaimonTableHandle;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.MaterializedViewFreshness;
import io.trino.spi.connector.MaterializedViewFreshness.Freshness;
import io.trino.spi.connector.SchemaTableName;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;

/**
 * Compares what a refresh read with what the transaction would read now.
 * <p>
 * Trino goes on reading the rows of a stale view for its grace period, counted from the time that is given here. It never reads them if none is given.
 */
record FreshnessCheck(Tables tables, ConnectorSession session, Function<SchemaTableName, Optional<ViewText>> views, Provenance provenance)
{
    static final MaterializedViewFreshness UNUSABLE = new MaterializedViewFreshness(Freshness.STALE, Optional.empty());

    private static final Logger log = Logger.get(FreshnessCheck.class);

    MaterializedViewFreshness run(StoredDefinition definition)
    {
        List<Instant> changes = new ArrayList<>();
        List<String> queries = new ArrayList<>(List.of(definition.sql()));
        for (Provenance.SourceView source : provenance.views()) {
            attempt(source.name(), () -> views.apply(source.name()))
                    .flatMap(view -> view.filter(text -> text.fingerprint().equals(source.fingerprint())))
                    .ifPresentOrElse(view -> queries.add(view.sql()), () -> changes.add(provenance.started()));
        }
        Predicate<String> readsColumn = column -> queries.stream().map(QueryText::of).anyMatch(text -> text.selectsAllColumns() || text.mentions(column));
        for (Provenance.SourceTable source : provenance.tables()) {
            Optional<Instant> change = attempt(source.name(), () -> firstChange(source, readsColumn)).orElse(Optional.of(provenance.started()));
            // An erasure always commits, but it also changes what the past versions hold
            if ((change.isPresent() || source.branches().isEmpty()) && attempt(source.name(), () -> hasErasedSince(source)).orElse(true)) {
                return UNUSABLE;
            }
            change.ifPresent(changes::add);
        }
        Freshness freshness = !changes.isEmpty() ? Freshness.STALE : provenance.complete() ? Freshness.FRESH : Freshness.UNKNOWN;
        if (!provenance.complete()) {
            changes.add(provenance.started());
        }
        return new MaterializedViewFreshness(freshness, changes.stream().min(Comparator.naturalOrder()));
    }

    private Optional<Instant> firstChange(Provenance.SourceTable source, Predicate<String> readsColumn)
    {
        Optional<Instant> unknown = Optional.of(provenance.started());
        ConnectorTableHandle found;
        try {
            found = tables.handle(session, source.name(), Optional.empty(), source.asOf().map(AsOf::toTrino)).orElse(null);
        }
        catch (TrinoException e) {
            if (e.getErrorCode().equals(PAIMON_VERSION_NOT_FOUND.toErrorCode()) && hasOnlyExpired(source)) {
                return Optional.empty();
            }
            throw e;
        }
        if (!(found instanceof PaimonTableHandle handle)) {
            return unknown;
        }
        if (source.branches().isEmpty()) {
            return Receipt.of(handle.table().branch(), handle.table().state()).toString().equals(source.receipt()) ? Optional.empty() : unknown;
        }
        List<TableState> branches = SourceBranch.branchesOf(tables.state(handle.table()));
        if (branches.size() != source.branches().size()) {
            return unknown;
        }
        return IntStream.range(0, branches.size())
                .mapToObj(index -> new BranchChanges(source.branches().get(index), branches.get(index), source.readOptimized(), provenance.started()))
                .flatMap(branch -> branch.first(readsColumn).stream())
                .min(Comparator.naturalOrder());
    }

    // A snapshot or an instant means the same rows after it has expired, unless the table was rolled back or is another one
    private boolean hasOnlyExpired(Provenance.SourceTable source)
    {
        long snapshotId = Receipt.parse(source.receipt()).orElseThrow().own().snapshotId();
        return source.asOf().filter(version -> version.name().isEmpty()).isPresent() && table(source)
                .filter(table -> table.schemas().get(0).timeMillis() <= provenance.started().toEpochMilli())
                .filter(table -> table.erasures().all().stream().noneMatch(rollback -> rollback.until().isAfter(provenance.started())))
                .flatMap(table -> table.snapshots().earliest())
                .filter(earliest -> earliest.id() > snapshotId)
                .isPresent();
    }

    private boolean hasErasedSince(Provenance.SourceTable source)
    {
        return RelationName.parse(source.name()).map(name -> new RelationName(name.table(), Optional.empty(), Optional.empty())).flatMap(tables::find).stream()
                .flatMap(table -> KeyErasure.all(table).stream())
                .anyMatch(erasure -> !erasure.finished().orElse(erasure.started()).isBefore(provenance.started()));
    }

    private Optional<Table> table(Provenance.SourceTable source)
    {
        return RelationName.parse(source.name()).flatMap(tables::find);
    }

    /**
     * Empty on a failure: one table that cannot be read must not fail a listing of all views. Whatever goes on to read or refresh it reports that.
     */
    static <T> Optional<T> attempt(SchemaTableName relation, Supplier<T> step)
    {
        try {
            return Optional.of(step.get());
        }
        catch (TrinoException e) {
            log.debug(e, "Cannot tell whether %s has changed", relation);
            return Optional.empty();
        }
    }
}
