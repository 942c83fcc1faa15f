package dev.tidemark.catalogs.hive;

import dev.tidemark.Internal;
import dev.tidemark.format.schema.Options;
import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;

@Internal
public class HiveCatalogConfig
{
    public enum TableType
    {
        MANAGED,
        EXTERNAL,
    }

    private Optional<Boolean> lockEnabled = Optional.empty();
    private String lockAcquireTimeout = "8 min";
    private String lockCheckMaxSleep = "8 s";
    private TableType tableType = TableType.MANAGED;
    private Optional<String> hiveCatalogName = Optional.empty();
    private Optional<String> icebergCatalogName = Optional.empty();

    public Optional<Boolean> getLockEnabled()
    {
        return lockEnabled;
    }

    @Config("lock.enabled")
    @ConfigDescription("Commit under the metastore's table lock; by default only on object stores, as in Paimon")
    public HiveCatalogConfig setLockEnabled(@Nullable Boolean lockEnabled)
    {
        this.lockEnabled = Optional.ofNullable(lockEnabled);
        return this;
    }

    public String getLockAcquireTimeout()
    {
        return lockAcquireTimeout;
    }

    @Config("lock-acquire-timeout")
    @ConfigDescription("How long a commit waits for the lock")
    public HiveCatalogConfig setLockAcquireTimeout(String lockAcquireTimeout)
    {
        parse("lock-acquire-timeout", lockAcquireTimeout);
        this.lockAcquireTimeout = lockAcquireTimeout;
        return this;
    }

    public String getLockCheckMaxSleep()
    {
        return lockCheckMaxSleep;
    }

    @Config("lock-check-max-sleep")
    @ConfigDescription("The longest pause between two checks of the lock")
    public HiveCatalogConfig setLockCheckMaxSleep(String lockCheckMaxSleep)
    {
        parse("lock-check-max-sleep", lockCheckMaxSleep);
        this.lockCheckMaxSleep = lockCheckMaxSleep;
        return this;
    }

    public TableType getTableType()
    {
        return tableType;
    }

    @Config("table.type")
    @ConfigDescription("The kind of table to create. Dropping an external one keeps its files")
    public HiveCatalogConfig setTableType(TableType tableType)
    {
        this.tableType = tableType;
        return this;
    }

    public Optional<String> getHiveCatalogName()
    {
        return hiveCatalogName;
    }

    @Config("paimon.hive-catalog-name")
    @ConfigDescription("Catalog to which the metastore's Hive tables are redirected")
    public HiveCatalogConfig setHiveCatalogName(@Nullable String hiveCatalogName)
    {
        this.hiveCatalogName = Optional.ofNullable(hiveCatalogName);
        return this;
    }

    public Optional<String> getIcebergCatalogName()
    {
        return icebergCatalogName;
    }

    @Config("paimon.iceberg-catalog-name")
    @ConfigDescription("Catalog to which the metastore's Iceberg tables are redirected")
    public HiveCatalogConfig setIcebergCatalogName(@Nullable String icebergCatalogName)
    {
        this.icebergCatalogName = Optional.ofNullable(icebergCatalogName);
        return this;
    }

    Duration acquireTimeout()
    {
        return parse("lock-acquire-timeout", lockAcquireTimeout);
    }

    Duration maxSleep()
    {
        return parse("lock-check-max-sleep", lockCheckMaxSleep);
    }

    // Paimon's units, such as "min", are not Airlift's
    private static Duration parse(String key, String value)
    {
        return Options.of(Map.of(key, value)).getDuration(key).orElseThrow();
    }
}
