package dev.tidemark.trino;

import com.google.inject.Binder;
import com.google.inject.Key;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import dev.tidemark.format.file.ColumnCache;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.trino.BoundedPools.ForRewrites;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.config.PaimonConfig;
import dev.tidemark.trino.config.PaimonSessionProperties;
import io.airlift.configuration.AbstractConfigurationAwareModule;
import io.trino.spi.catalog.CatalogName;

import java.util.concurrent.ExecutorService;

import static com.google.inject.Scopes.SINGLETON;
import static io.airlift.bootstrap.ClosingBinder.closingBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static org.weakref.jmx.guice.ExportBinder.newExporter;

final class PaimonModule
        extends AbstractConfigurationAwareModule
{
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    // A waiting task is a few hundred bytes. Trino's own limits on queries and splits keep a queue far shorter than this.
    private static final int MAX_WAITING = 100_000;

    @Override
    protected void setup(Binder binder)
    {
        configBinder(binder).bindConfig(PaimonConfig.class);

        binder.bind(PaimonConnector.class).in(SINGLETON);
        binder.bind(PaimonSessionProperties.class).in(SINGLETON);
        binder.bind(Transactions.class).in(SINGLETON);
        binder.bind(PaimonSplitManager.class).in(SINGLETON);
        binder.bind(PaimonPageSourceProvider.class);
        binder.bind(PaimonPageSinkProvider.class).in(SINGLETON);

        binder.bind(CacheStatistics.class).in(SINGLETON);
        newExporter(binder).export(CacheStatistics.class).withGeneratedName();
        closingBinder(binder).registerExecutor(ExecutorService.class);
        closingBinder(binder).registerExecutor(Key.get(ExecutorService.class, ForRewrites.class));
    }

    @Provides
    @Singleton
    static MetadataCache metadataCache(PaimonConfig config)
    {
        return new MetadataCache(config.getMetadataCacheSize().toBytes());
    }

    @Provides
    @Singleton
    static MergeCache mergeCache(PaimonConfig config)
    {
        return new MergeCache(config.getMergeCacheSize().toBytes());
    }

    @Provides
    @Singleton
    static ColumnCache columnCache(PaimonConfig config)
    {
        return new ColumnCache(config.getColumnCacheSize().toBytes());
    }

    @Provides
    @Singleton
    static SplitReader splitReader(MergeCache merges, ColumnCache columns)
    {
        return new SplitReader(merges, columns);
    }

    @Provides
    @Singleton
    static ExecutorService executor(CatalogName catalogName)
    {
        // At least 32 threads whatever the cores, since planning mostly waits for the store
        return BoundedPools.create("paimon-" + catalogName + "-planning", Math.max(32, 4 * CORES), MAX_WAITING);
    }

    @Provides
    @Singleton
    @ForRewrites
    static ExecutorService rewriteExecutor(CatalogName catalogName)
    {
        return BoundedPools.create("paimon-" + catalogName + "-rewrite", Heap.CONCURRENT_REWRITES, MAX_WAITING);
    }
}
