package dev.tidemark.ingest.maintain;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.watch.Monitor;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

/**
 * Watches the tables of a catalog, in rounds. A round lists them and has each one's {@link TableWatch} take a look, and waits for none.
 * All that it knows is in the tables, so any number may run at once and each may be killed. For use by one thread.
 */
@Internal
public final class Maintainer
        implements AutoCloseable
{
    // A look mostly waits for the store
    private static final int LOOKERS = 16;
    private static final long STOP_CHECK_NANOS = MILLISECONDS.toNanos(100);

    private final Catalog catalog;
    private final Surroundings around;
    private final ExecutorService lookers = Executors.newFixedThreadPool(LOOKERS, Thread.ofPlatform().daemon().name("look-", 1).factory());
    private final ExecutorService workers;
    private final ExecutorService measurer = Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().name("health").factory());
    private final Chore listingDatabases;
    private final Map<String, Chore> listingTables = new HashMap<>();
    private final Map<TableName, TableWatch> watches = new ConcurrentHashMap<>();

    /**
     * @param stopped turns true when the process is asked to stop
     */
    public Maintainer(Catalog catalog, MaintainOptions options, Monitor monitor, Clock clock, BooleanSupplier stopped)
    {
        this.catalog = catalog;
        this.around = new Surroundings(options, monitor, clock, stopped);
        this.workers = Executors.newFixedThreadPool(options.threads(), Thread.ofPlatform().daemon().name("maintain-", 1).factory());
        this.listingDatabases = listing("Cannot list the databases");
    }

    /**
     * Runs until it is stopped.
     */
    public void watch()
    {
        firstRound();
        for (pause(); !around.isStopped(); pause()) {
            round();
        }
    }

    /**
     * Archives every commit, and does all that is due.
     */
    public void once()
    {
        firstRound();
        await();
        if (watches.values().stream().anyMatch(TableWatch::heldExpiry)) {
            pause();
        }
        watches.values().forEach(TableWatch::release);
        await();
    }

    /**
     * Which tables have work under way. Any thread may ask.
     */
    public String progress()
    {
        List<String> busy = watches.entrySet().stream().filter(watch -> !watch.getValue().isIdle()).map(watch -> watch.getKey().toString()).sorted().toList();
        String names = String.join(", ", Iterables.limit(busy, 3)) + (busy.size() > 3 ? " and more" : "");
        return "%s of %s tables are done".formatted(watches.size() - busy.size(), watches.size()) + (busy.isEmpty() ? "" : ". Not yet: " + names);
    }

    /**
     * Waits for the work that is under way.
     */
    @Override
    public void close()
    {
        lookers.close();
        // It changes nothing, so nobody need wait for it
        measurer.shutdownNow();
        workers.close();
    }

    /**
     * @return whether all tables could be listed
     */
    boolean round()
    {
        Map<TableName, Supplier<Optional<Table>>> tables = new LinkedHashMap<>();
        Set<String> databases = new HashSet<>();
        boolean complete = listingDatabases.insist(() -> databases.addAll(catalog.listDatabases()));
        listingTables.keySet().retainAll(databases);
        for (String database : databases) {
            Chore chore = listingTables.computeIfAbsent(database, _ -> listing("Cannot list the tables of database " + database));
            complete &= !around.isStopped() && chore.insist(() -> list(database, tables));
        }
        tables.keySet().removeIf(name -> !around.options().selects(name));
        tables.forEach((name, table) -> watches.computeIfAbsent(name, _ -> new TableWatch(name, around, lookers, workers, measurer)).visit(table));
        if (complete) {
            List<TableName> gone = watches.entrySet().stream()
                    .filter(watch -> !tables.containsKey(watch.getKey()) && watch.getValue().isIdle())
                    .map(Map.Entry::getKey)
                    .toList();
            gone.forEach(watches::remove);
            gone.forEach(name -> around.monitor().endMaintenanceOf(name.toString()));
        }
        return complete;
    }

    void await()
    {
        watches.values().forEach(TableWatch::await);
    }

    private void firstRound()
    {
        if (round() && watches.isEmpty()) {
            around.monitor().warn(around.options().tables()
                    .map(pattern -> "No table matches %s '%s'".formatted(Setting.TABLES, pattern))
                    .orElse("The warehouse has no tables"));
        }
    }

    private void list(String database, Map<TableName, Supplier<Optional<Table>>> tables)
    {
        try {
            catalog.tables(database).forEach(table -> tables.put(table.name(), () -> Optional.of(table)));
        }
        catch (TrinoException _) {
            // One table's entry in the catalog may be at fault, so each is looked up on its own
            catalog.listTables(database).forEach(name -> tables.put(name, () -> catalog.findTable(name)));
        }
    }

    private Chore listing(String failure)
    {
        return new Chore(failure, around.monitor(), () -> around.monitor().maintenanceOf("").failed(), around.clock());
    }

    private void pause()
    {
        long end = System.nanoTime() + around.options().interval().toNanos();
        for (long left = end - System.nanoTime(); left > 0 && !around.isStopped(); left = end - System.nanoTime()) {
            Uninterruptibles.sleepUninterruptibly(Math.min(left, STOP_CHECK_NANOS), NANOSECONDS);
        }
    }
}
