package dev.tidemark.benchmarks;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import dev.tidemark.format.io.Storage;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

import static java.util.Objects.requireNonNull;

/**
 * Runs the contenders in turn on one query, starting each round with another, so that drift in the machine hits all alike.
 * Every round compares their checksums.
 */
final class Race
{
    private static final double SHORTEST_SAMPLE_MILLIS = 200;
    private static final double WARMUP_MILLIS = 2500;
    private static final int MAX_WARMUP_ROUNDS = 8;

    private final Warehouse warehouse;
    private final Shape shape;
    private final Query query;
    private final Map<Contender, Reader> readers = new EnumMap<>(Contender.class);

    Race(Warehouse warehouse, Shape shape, Query query, Set<Contender> contenders)
            throws Exception
    {
        this.warehouse = warehouse;
        this.shape = shape;
        this.query = query;
        warehouse.prepare(shape);
        for (Contender contender : contenders) {
            if (takesPart(contender)) {
                readers.put(contender, switch (contender) {
                    case PAIMON -> new PaimonReader(warehouse.open(shape.tableName()));
                    case COLD, CACHED, REFRESHED -> new TidemarkReader(warehouse, shape.tableName());
                    case COLUMNS -> new TidemarkReader(warehouse, shape.tableName(), true);
                    case FLOOR -> new PlainParquetReader(
                            warehouse.finalRows(shape).stream().map(file -> Storage.local().inputFile(file.toString())).toList(),
                            new TidemarkReader(warehouse, shape.tableName()).fields());
                });
            }
        }
    }

    Result run(int rounds)
            throws Exception
    {
        List<Scan> scans = query.scans(shape, warehouse.keys());
        ListMultimap<Contender, Clock> warmups = ArrayListMultimap.create();
        long rows = round(scans.stream().map(Scan::thorough).toList(), readers.keySet(), 0, warmups).rows();

        Orders liveOrders = new Orders(shape, 3);
        ListMultimap<Contender, Clock> samples = ArrayListMultimap.create();
        for (int round = 0; round < MAX_WARMUP_ROUNDS + rounds; round++) {
            if (shape == Shape.LIVE) {
                warehouse.commitUpdates(warehouse.open(shape.tableName()), liveOrders);
            }
            if (round < MAX_WARMUP_ROUNDS) {
                // The compiler's CPU time is counted too, so each contender runs for some seconds before it is timed
                Predicate<Contender> cold = contender -> warmups.get(contender).stream().mapToDouble(Clock::cpu).sum() * scans.size() < WARMUP_MILLIS;
                round(scans, Sets.filter(readers.keySet(), cold::test), round, warmups);
            }
            else {
                round(scans, readers.keySet(), round, samples);
            }
        }
        return new Result(shape, query, rows, samples);
    }

    private boolean takesPart(Contender contender)
    {
        return switch (contender) {
            case PAIMON, COLD, CACHED -> true;
            case REFRESHED -> shape == Shape.LIVE && query != Query.LOOKUP;
            case COLUMNS -> shape != Shape.LIVE;
            case FLOOR -> shape != Shape.LIVE && query != Query.LOOKUP;
        };
    }

    private Checksum round(List<Scan> scans, Set<Contender> contenders, int round, ListMultimap<Contender, Clock> samples)
            throws Exception
    {
        List<Contender> order = new ArrayList<>(contenders);
        Collections.rotate(order, round);
        Map<Contender, Checksum> checksums = new EnumMap<>(Contender.class);
        for (Contender contender : order) {
            Reader reader = requireNonNull(readers.get(contender));
            if (shape == Shape.LIVE && contender == Contender.CACHED) {
                for (Scan scan : scans) {
                    reader.read(scan);
                }
            }
            // No contender pays for the garbage of the one before it
            System.gc();
            Clock total = Clock.ZERO;
            int runs = 0;
            do {
                Checksum checksum = Checksum.EMPTY;
                for (Scan scan : scans) {
                    Reader current = contender == Contender.COLD ? new TidemarkReader(warehouse, shape.tableName()) : reader;
                    Clock start = Clock.now();
                    checksum = checksum.plus(current.read(scan));
                    total = total.plus(start.elapsed());
                    runs++;
                }
                checksums.put(contender, checksum);
            }
            while (total.wall() < SHORTEST_SAMPLE_MILLIS && contender != Contender.REFRESHED);
            samples.put(contender, total.dividedBy(runs));
        }
        if (Set.copyOf(checksums.values()).size() > 1) {
            throw new IllegalStateException("Checksums differ for %s, %s: %s".formatted(shape.label(), query.label(), checksums));
        }
        return checksums.values().stream().findAny().orElse(Checksum.EMPTY);
    }
}
