package dev.tidemark.trino.config;

import dev.tidemark.Internal;
import dev.tidemark.reader.Settling;
import dev.tidemark.reader.plan.PlanOptions;
import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.units.DataSize;
import io.airlift.units.Duration;
import io.airlift.units.MinDataSize;
import jakarta.validation.constraints.AssertTrue;
import jakarta.validation.constraints.DecimalMax;
import jakarta.validation.constraints.DecimalMin;
import org.jspecify.annotations.Nullable;

import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.PERMISSION_DENIED;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;

@Internal
public class PaimonConfig
{
    public static final String REGISTER_TABLE_ENABLED = "paimon.register-table-procedure.enabled";
    public static final String ADD_FILES_ENABLED = "paimon.add-files-procedure.enabled";
    public static final String TABLE_LOCATION_ENABLED = "paimon.table-location.enabled";

    // These also describe the session properties of the same meaning
    static final String SPLIT_SIZE_HELP = "Bytes of data files that one split aims to read";
    static final String SPLIT_WEIGHT_HELP = "Scheduling weight of the smallest splits";
    static final String FILTER_WAIT_HELP = "How long planning waits for a join's other side before it lists files";
    static final String STATISTICS_HELP = "Give table statistics to the optimizer";
    static final String SAMPLING_HELP = "Estimate distinct values from a sample of rows where ANALYZE has not counted them";
    static final String SCAN_FILTERS_HELP = "Apply filters on values in the scan, so that it skips pages and decodes less";
    static final String LIMIT_HELP = "Read only the ends of buckets for LIMIT, alone or ordered by the key";
    static final String BUCKETS_HELP = "Join and group bucket by bucket, without exchanging rows";
    static final String PACKING_HELP = "Read the tiny files of several buckets and partitions in one split";
    static final String SNAPSHOT_RETENTION_HELP = "The shortest retention_threshold that expire_snapshots accepts";
    static final String ORPHAN_RETENTION_HELP = "The shortest retention_threshold that remove_orphan_files accepts";

    private boolean readOnly;
    private boolean suffixedTablesEnabled = true;
    private boolean registerTableEnabled;
    private boolean addFilesEnabled;
    private boolean tableLocationEnabled;
    private Optional<String> asOf = Optional.empty();
    private Optional<String> asOfTag = Optional.empty();
    private Duration settleTime = new Duration(Settling.DEFAULT_TIME.toSeconds(), SECONDS);
    private DataSize mergeCacheSize = DataSize.ofBytes(Runtime.getRuntime().maxMemory() / 20);
    private DataSize columnCacheSize = DataSize.ofBytes(Runtime.getRuntime().maxMemory() / 8);
    private DataSize metadataCacheSize = DataSize.ofBytes(Runtime.getRuntime().maxMemory() / 40);
    private DataSize targetSplitSize = DataSize.succinctBytes(PlanOptions.DEFAULT.splitBytes());
    private double minimumSplitWeight = 0.05;
    private Duration dynamicFilteringWaitTimeout = new Duration(10, SECONDS);
    private boolean statisticsEnabled = true;
    private boolean sampledStatisticsEnabled = true;
    private boolean scanFiltersEnabled = true;
    private boolean limitPushdownEnabled = true;
    private boolean bucketExecutionEnabled = true;
    private boolean splitPackingEnabled = true;
    private Duration expireSnapshotsMinRetention = new Duration(1, HOURS);
    private Duration removeOrphanFilesMinRetention = new Duration(1, DAYS);

    /**
     * Refuses a way of naming a location unless its property allows it.
     */
    public static void checkEnabled(boolean enabled, String feature, String property)
    {
        if (!enabled) {
            throw error(PERMISSION_DENIED, "%s is disabled. Set the catalog property %s=true to allow it", feature, property);
        }
    }

    public boolean isReadOnly()
    {
        return readOnly;
    }

    @Config("paimon.read-only")
    @ConfigDescription("Refuse every statement that would change the warehouse")
    public PaimonConfig setReadOnly(boolean readOnly)
    {
        this.readOnly = readOnly;
        return this;
    }

    public boolean isSuffixedTablesEnabled()
    {
        return suffixedTablesEnabled;
    }

    @Config("paimon.suffixed-tables.enabled")
    @ConfigDescription("Allow the names t$branch_b and t$ro, which Trino authorizes without regard to the rules for t")
    public PaimonConfig setSuffixedTablesEnabled(boolean suffixedTablesEnabled)
    {
        this.suffixedTablesEnabled = suffixedTablesEnabled;
        return this;
    }

    public boolean isRegisterTableEnabled()
    {
        return registerTableEnabled;
    }

    @Config(REGISTER_TABLE_ENABLED)
    @ConfigDescription("Allow register_table, with which users name a folder for the catalog to read and write")
    public PaimonConfig setRegisterTableEnabled(boolean registerTableEnabled)
    {
        this.registerTableEnabled = registerTableEnabled;
        return this;
    }

    public boolean isAddFilesEnabled()
    {
        return addFilesEnabled;
    }

    @Config(ADD_FILES_ENABLED)
    @ConfigDescription("Allow add_files, with which users name files for the catalog to read")
    public PaimonConfig setAddFilesEnabled(boolean addFilesEnabled)
    {
        this.addFilesEnabled = addFilesEnabled;
        return this;
    }

    public boolean isTableLocationEnabled()
    {
        return tableLocationEnabled;
    }

    @Config(TABLE_LOCATION_ENABLED)
    @ConfigDescription("Allow the table property location, with which users name a folder for the catalog to write")
    public PaimonConfig setTableLocationEnabled(boolean tableLocationEnabled)
    {
        this.tableLocationEnabled = tableLocationEnabled;
        return this;
    }

    public Optional<String> getAsOf()
    {
        return asOf;
    }

    @Config("paimon.as-of")
    @ConfigDescription("Default of the session property as_of")
    public PaimonConfig setAsOf(@Nullable String asOf)
    {
        this.asOf = Optional.ofNullable(asOf);
        return this;
    }

    public Optional<String> getAsOfTag()
    {
        return asOfTag;
    }

    @Config("paimon.as-of-tag")
    @ConfigDescription("Default of the session property as_of_tag")
    public PaimonConfig setAsOfTag(@Nullable String asOfTag)
    {
        this.asOfTag = Optional.ofNullable(asOfTag);
        return this;
    }

    public Duration getSettleTime()
    {
        return settleTime;
    }

    @Config("paimon.as-of.settle-time")
    @ConfigDescription("A query for a younger instant waits until it is this old, so that commits under way cannot change the answer")
    public PaimonConfig setSettleTime(Duration settleTime)
    {
        this.settleTime = settleTime;
        return this;
    }

    @AssertTrue(message = "Set only one of paimon.as-of and paimon.as-of-tag")
    public boolean isPinUnambiguous()
    {
        return asOf.isEmpty() || asOfTag.isEmpty();
    }

    public DataSize getMergeCacheSize()
    {
        return mergeCacheSize;
    }

    @Config("paimon.merge-cache.max-size")
    @ConfigDescription("Heap on each node for remembering which rows survive a merge; 0B turns it off")
    public PaimonConfig setMergeCacheSize(DataSize mergeCacheSize)
    {
        this.mergeCacheSize = mergeCacheSize;
        return this;
    }

    public DataSize getColumnCacheSize()
    {
        return columnCacheSize;
    }

    @Config("paimon.column-cache.max-size")
    @ConfigDescription("Heap on each node for decoded columns of Parquet files; 0B turns it off")
    public PaimonConfig setColumnCacheSize(DataSize columnCacheSize)
    {
        this.columnCacheSize = columnCacheSize;
        return this;
    }

    public DataSize getMetadataCacheSize()
    {
        return metadataCacheSize;
    }

    @Config("paimon.metadata-cache.max-size")
    @ConfigDescription("Heap on each node for manifests; 0B turns it off")
    public PaimonConfig setMetadataCacheSize(DataSize metadataCacheSize)
    {
        this.metadataCacheSize = metadataCacheSize;
        return this;
    }

    @MinDataSize("1B")
    public DataSize getTargetSplitSize()
    {
        return targetSplitSize;
    }

    @Config("paimon.target-split-size")
    @ConfigDescription(SPLIT_SIZE_HELP)
    public PaimonConfig setTargetSplitSize(DataSize targetSplitSize)
    {
        this.targetSplitSize = targetSplitSize;
        return this;
    }

    @DecimalMin(value = "0", inclusive = false)
    @DecimalMax("1")
    public double getMinimumSplitWeight()
    {
        return minimumSplitWeight;
    }

    @Config("paimon.minimum-split-weight")
    @ConfigDescription(SPLIT_WEIGHT_HELP)
    public PaimonConfig setMinimumSplitWeight(double minimumSplitWeight)
    {
        this.minimumSplitWeight = minimumSplitWeight;
        return this;
    }

    public Duration getDynamicFilteringWaitTimeout()
    {
        return dynamicFilteringWaitTimeout;
    }

    @Config("paimon.dynamic-filtering.wait-timeout")
    @ConfigDescription(FILTER_WAIT_HELP)
    public PaimonConfig setDynamicFilteringWaitTimeout(Duration dynamicFilteringWaitTimeout)
    {
        this.dynamicFilteringWaitTimeout = dynamicFilteringWaitTimeout;
        return this;
    }

    public boolean isStatisticsEnabled()
    {
        return statisticsEnabled;
    }

    @Config("paimon.table-statistics-enabled")
    @ConfigDescription(STATISTICS_HELP)
    public PaimonConfig setStatisticsEnabled(boolean statisticsEnabled)
    {
        this.statisticsEnabled = statisticsEnabled;
        return this;
    }

    public boolean isSampledStatisticsEnabled()
    {
        return sampledStatisticsEnabled;
    }

    @Config("paimon.sampled-statistics-enabled")
    @ConfigDescription(SAMPLING_HELP)
    public PaimonConfig setSampledStatisticsEnabled(boolean sampledStatisticsEnabled)
    {
        this.sampledStatisticsEnabled = sampledStatisticsEnabled;
        return this;
    }

    public boolean isScanFiltersEnabled()
    {
        return scanFiltersEnabled;
    }

    @Config("paimon.scan-filters-enabled")
    @ConfigDescription(SCAN_FILTERS_HELP)
    public PaimonConfig setScanFiltersEnabled(boolean scanFiltersEnabled)
    {
        this.scanFiltersEnabled = scanFiltersEnabled;
        return this;
    }

    public boolean isLimitPushdownEnabled()
    {
        return limitPushdownEnabled;
    }

    @Config("paimon.limit-pushdown-enabled")
    @ConfigDescription(LIMIT_HELP)
    public PaimonConfig setLimitPushdownEnabled(boolean limitPushdownEnabled)
    {
        this.limitPushdownEnabled = limitPushdownEnabled;
        return this;
    }

    public boolean isBucketExecutionEnabled()
    {
        return bucketExecutionEnabled;
    }

    @Config("paimon.bucket-execution-enabled")
    @ConfigDescription(BUCKETS_HELP)
    public PaimonConfig setBucketExecutionEnabled(boolean bucketExecutionEnabled)
    {
        this.bucketExecutionEnabled = bucketExecutionEnabled;
        return this;
    }

    public boolean isSplitPackingEnabled()
    {
        return splitPackingEnabled;
    }

    @Config("paimon.split-packing-enabled")
    @ConfigDescription(PACKING_HELP)
    public PaimonConfig setSplitPackingEnabled(boolean splitPackingEnabled)
    {
        this.splitPackingEnabled = splitPackingEnabled;
        return this;
    }

    public Duration getExpireSnapshotsMinRetention()
    {
        return expireSnapshotsMinRetention;
    }

    @Config("paimon.expire-snapshots.min-retention")
    @ConfigDescription(SNAPSHOT_RETENTION_HELP)
    public PaimonConfig setExpireSnapshotsMinRetention(Duration expireSnapshotsMinRetention)
    {
        this.expireSnapshotsMinRetention = expireSnapshotsMinRetention;
        return this;
    }

    public Duration getRemoveOrphanFilesMinRetention()
    {
        return removeOrphanFilesMinRetention;
    }

    @Config("paimon.remove-orphan-files.min-retention")
    @ConfigDescription(ORPHAN_RETENTION_HELP)
    public PaimonConfig setRemoveOrphanFilesMinRetention(Duration removeOrphanFilesMinRetention)
    {
        this.removeOrphanFilesMinRetention = removeOrphanFilesMinRetention;
        return this;
    }
}
