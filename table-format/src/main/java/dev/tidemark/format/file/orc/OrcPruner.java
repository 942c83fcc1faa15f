package dev.tidemark.format.file.orc;

import io.trino.orc.OrcColumn;
import io.trino.orc.OrcPredicate;
import io.trino.orc.RowGroup;
import io.trino.orc.Stripe;
import io.trino.orc.TupleDomainOrcPredicate;
import io.trino.orc.metadata.OrcType.OrcTypeKind;
import io.trino.orc.metadata.StripeInformation;
import io.trino.orc.metadata.statistics.StripeStatistics;
import io.trino.spi.predicate.Domain;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.lang.Math.min;

/**
 * Rules out stripes and row groups by their statistics and bloom filters.
 */
final class OrcPruner
{
    private static final int MAX_BLOOM_PROBES = 100;

    private OrcPruner() {}

    static RoaringBitmap candidateRows(OrcTail tail, Map<OrcBinder.Binding, Domain> filter)
            throws IOException
    {
        TupleDomainOrcPredicate.TupleDomainOrcPredicateBuilder builder = TupleDomainOrcPredicate.builder()
                .setBloomFiltersEnabled(true)
                .setDomainCompactionThreshold(MAX_BLOOM_PROBES);
        Set<OrcColumn> columns = new HashSet<>();
        filter.forEach((binding, domain) -> {
            if (binding.converter().isIdentity() && hasExactStatistics(binding.column().getColumnType().getOrcTypeKind())) {
                builder.addColumn(binding.column().getColumnId(), domain);
                columns.add(binding.column());
            }
        });
        if (columns.isEmpty()) {
            return RoaringBitmap.bitmapOfRange(0, tail.footer().getNumberOfRows());
        }

        OrcPredicate predicate = builder.build();
        List<StripeInformation> stripes = tail.footer().getStripes();
        List<Optional<StripeStatistics>> statistics = tail.stripeStatistics().getStripeStatsList();
        RoaringBitmap candidates = new RoaringBitmap();
        long start = 0;
        for (int index = 0; index < stripes.size(); index++) {
            StripeInformation stripe = stripes.get(index);
            Optional<StripeStatistics> known = statistics.size() == stripes.size() ? statistics.get(index) : Optional.empty();
            if (known.isEmpty() || predicate.matches(stripe.getNumberOfRows(), known.orElseThrow().getColumnStatistics())) {
                addRowGroups(tail, stripe, start, columns, predicate, candidates);
            }
            start += stripe.getNumberOfRows();
        }
        return candidates;
    }

    // Left out: timestamps, whose statistics depend on the writer's zone; CHAR, which is padded; floats, for NaN and negative zero
    private static boolean hasExactStatistics(OrcTypeKind kind)
    {
        return switch (kind) {
            case BOOLEAN, BYTE, SHORT, INT, LONG, DECIMAL, DATE, STRING, VARCHAR -> true;
            default -> false;
        };
    }

    private static void addRowGroups(OrcTail tail, StripeInformation stripe, long start, Set<OrcColumn> columns, OrcPredicate predicate, RoaringBitmap rows)
            throws IOException
    {
        long end = start + stripe.getNumberOfRows();
        if (stripe.getNumberOfRows() <= tail.footer().getRowsInRowGroup().orElse(Integer.MAX_VALUE)) {
            rows.add(start, end);
            return;
        }
        Stripe matching = tail.stripeReader(columns, predicate).readStripe(stripe, newSimpleAggregatedMemoryContext());
        if (matching != null) {
            for (RowGroup group : matching.getRowGroups()) {
                rows.add(start + group.getRowOffset(), min(end, start + group.getRowOffset() + group.getRowCount()));
            }
        }
    }
}
