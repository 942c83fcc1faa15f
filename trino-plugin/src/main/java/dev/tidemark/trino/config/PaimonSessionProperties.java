package dev.tidemark.trino.config;

import com.google.common.collect.ImmutableList;
import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.reader.Version;
import io.airlift.units.DataSize;
import io.airlift.units.Duration;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.session.PropertyMetadata;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

import static io.trino.plugin.base.session.PropertyMetadataUtil.dataSizeProperty;
import static io.trino.plugin.base.session.PropertyMetadataUtil.durationProperty;
import static io.trino.spi.StandardErrorCode.INVALID_SESSION_PROPERTY;
import static io.trino.spi.session.PropertyMetadata.booleanProperty;
import static io.trino.spi.session.PropertyMetadata.doubleProperty;
import static io.trino.spi.session.PropertyMetadata.enumProperty;
import static io.trino.spi.session.PropertyMetadata.longProperty;
import static io.trino.spi.session.PropertyMetadata.stringProperty;
import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.joining;

@Internal
public final class PaimonSessionProperties
{
    public enum InsertExistingPartitionsBehavior
    {
        ERROR,
        APPEND,
        OVERWRITE,
    }

    public static final String AS_OF = "as_of";
    public static final String AS_OF_TAG = "as_of_tag";
    public static final String SCAN_SNAPSHOT_ID = "scan_snapshot_id";
    public static final String SCAN_TIMESTAMP_MILLIS = "scan_timestamp_millis";
    public static final String READ_OPTIMIZED = "read_optimized";
    public static final String EXPIRE_SNAPSHOTS_MIN_RETENTION = "expire_snapshots_min_retention";
    public static final String REMOVE_ORPHAN_FILES_MIN_RETENTION = "remove_orphan_files_min_retention";
    private static final String TARGET_SPLIT_SIZE = "target_split_size";
    private static final String MINIMUM_SPLIT_WEIGHT = "minimum_split_weight";
    private static final String DYNAMIC_FILTERING_WAIT_TIMEOUT = "dynamic_filtering_wait_timeout";
    private static final String STATISTICS_ENABLED = "statistics_enabled";
    private static final String SAMPLED_STATISTICS_ENABLED = "sampled_statistics_enabled";
    private static final String SCAN_FILTERS_ENABLED = "scan_filters_enabled";
    private static final String LIMIT_PUSHDOWN_ENABLED = "limit_pushdown_enabled";
    private static final String BUCKET_EXECUTION_ENABLED = "bucket_execution_enabled";
    private static final String SPLIT_PACKING_ENABLED = "split_packing_enabled";
    private static final String PROJECTION_PUSHDOWN_ENABLED = "projection_pushdown_enabled";
    private static final String INSERT_EXISTING_PARTITIONS_BEHAVIOR = "insert_existing_partitions_behavior";

    private final List<PropertyMetadata<?>> properties;

    @Inject
    public PaimonSessionProperties(PaimonConfig config)
    {
        config.getAsOf().ifPresent(text -> InstantParser.parse("paimon.as-of", text, ZoneOffset.UTC));
        Consumer<String> validTime = text -> Optional.of(text).filter(not(String::isEmpty)).ifPresent(time -> InstantParser.parse(AS_OF, time, ZoneOffset.UTC));
        Consumer<DataSize> validSize = size -> check(size.toBytes() > 0, TARGET_SPLIT_SIZE + " must be positive");
        Consumer<Double> validWeight = weight -> check(weight > 0 && weight <= 1, MINIMUM_SPLIT_WEIGHT + " must be above 0 and at most 1");
        properties = ImmutableList.of(
                stringProperty(AS_OF, "Read every table as it was at this ISO-8601 time; empty for now", config.getAsOf().orElse(null), validTime, false),
                stringProperty(AS_OF_TAG, "Read every table at this tag; empty for none", config.getAsOfTag().orElse(null), false),
                longProperty(SCAN_SNAPSHOT_ID, "Read every table at this snapshot id", null, false),
                longProperty(SCAN_TIMESTAMP_MILLIS, "Read every table as it was at this time, in milliseconds since 1970", null, false),
                booleanProperty(READ_OPTIMIZED, "Read only fully compacted rows, which may be stale", false, false),
                dataSizeProperty(TARGET_SPLIT_SIZE, PaimonConfig.SPLIT_SIZE_HELP, config.getTargetSplitSize(), validSize, false),
                doubleProperty(MINIMUM_SPLIT_WEIGHT, PaimonConfig.SPLIT_WEIGHT_HELP, config.getMinimumSplitWeight(), validWeight, false),
                durationProperty(DYNAMIC_FILTERING_WAIT_TIMEOUT, PaimonConfig.FILTER_WAIT_HELP, config.getDynamicFilteringWaitTimeout(), false),
                booleanProperty(STATISTICS_ENABLED, PaimonConfig.STATISTICS_HELP, config.isStatisticsEnabled(), false),
                booleanProperty(SAMPLED_STATISTICS_ENABLED, PaimonConfig.SAMPLING_HELP, config.isSampledStatisticsEnabled(), false),
                booleanProperty(SCAN_FILTERS_ENABLED, PaimonConfig.SCAN_FILTERS_HELP, config.isScanFiltersEnabled(), false),
                booleanProperty(LIMIT_PUSHDOWN_ENABLED, PaimonConfig.LIMIT_HELP, config.isLimitPushdownEnabled(), false),
                booleanProperty(BUCKET_EXECUTION_ENABLED, PaimonConfig.BUCKETS_HELP, config.isBucketExecutionEnabled(), false),
                booleanProperty(SPLIT_PACKING_ENABLED, PaimonConfig.PACKING_HELP, config.isSplitPackingEnabled(), false),
                booleanProperty(PROJECTION_PUSHDOWN_ENABLED, "Read only the members of a row that a query uses", true, false),
                enumProperty(
                        INSERT_EXISTING_PARTITIONS_BEHAVIOR,
                        "What INSERT does to a partition that has rows",
                        InsertExistingPartitionsBehavior.class,
                        InsertExistingPartitionsBehavior.APPEND,
                        false),
                durationProperty(EXPIRE_SNAPSHOTS_MIN_RETENTION, PaimonConfig.SNAPSHOT_RETENTION_HELP, config.getExpireSnapshotsMinRetention(), false),
                durationProperty(REMOVE_ORPHAN_FILES_MIN_RETENTION, PaimonConfig.ORPHAN_RETENTION_HELP, config.getRemoveOrphanFilesMinRetention(), false));
    }

    public List<PropertyMetadata<?>> properties()
    {
        return properties;
    }

    /**
     * The version to which the session pins every table, if it does.
     */
    public static Optional<Pin> pin(ConnectorSession session)
    {
        ZoneId zone = session.getTimeZoneKey().getZoneId();
        List<Pin> pins = new ArrayList<>();
        text(session, AS_OF).ifPresent(time -> pins.add(new Pin(AS_OF, new Version.AtInstant(InstantParser.parse(AS_OF, time, zone)))));
        text(session, AS_OF_TAG).ifPresent(tag -> pins.add(new Pin(AS_OF_TAG, new Version.AtTag(tag))));
        number(session, SCAN_SNAPSHOT_ID).ifPresent(id -> pins.add(new Pin(SCAN_SNAPSHOT_ID, new Version.AtSnapshot(id))));
        number(session, SCAN_TIMESTAMP_MILLIS).map(Instant::ofEpochMilli).ifPresent(at -> pins.add(new Pin(SCAN_TIMESTAMP_MILLIS, new Version.AtInstant(at))));
        check(pins.size() <= 1, "Set only one of the session properties " + pins.stream().map(Pin::property).collect(joining(" and ")));
        return pins.stream().findFirst();
    }

    public static boolean isReadOptimized(ConnectorSession session)
    {
        return session.getProperty(READ_OPTIMIZED, Boolean.class);
    }

    public static DataSize targetSplitSize(ConnectorSession session)
    {
        return session.getProperty(TARGET_SPLIT_SIZE, DataSize.class);
    }

    public static double minimumSplitWeight(ConnectorSession session)
    {
        return session.getProperty(MINIMUM_SPLIT_WEIGHT, Double.class);
    }

    public static Duration dynamicFilteringWaitTimeout(ConnectorSession session)
    {
        return session.getProperty(DYNAMIC_FILTERING_WAIT_TIMEOUT, Duration.class);
    }

    public static boolean isStatisticsEnabled(ConnectorSession session)
    {
        return session.getProperty(STATISTICS_ENABLED, Boolean.class);
    }

    public static boolean isSampledStatisticsEnabled(ConnectorSession session)
    {
        return session.getProperty(SAMPLED_STATISTICS_ENABLED, Boolean.class);
    }

    public static boolean isScanFiltersEnabled(ConnectorSession session)
    {
        return session.getProperty(SCAN_FILTERS_ENABLED, Boolean.class);
    }

    public static boolean isLimitPushdownEnabled(ConnectorSession session)
    {
        return session.getProperty(LIMIT_PUSHDOWN_ENABLED, Boolean.class);
    }

    public static boolean isBucketExecutionEnabled(ConnectorSession session)
    {
        return session.getProperty(BUCKET_EXECUTION_ENABLED, Boolean.class);
    }

    public static boolean isSplitPackingEnabled(ConnectorSession session)
    {
        return session.getProperty(SPLIT_PACKING_ENABLED, Boolean.class);
    }

    public static boolean isProjectionPushdownEnabled(ConnectorSession session)
    {
        return session.getProperty(PROJECTION_PUSHDOWN_ENABLED, Boolean.class);
    }

    public static InsertExistingPartitionsBehavior insertExistingPartitionsBehavior(ConnectorSession session)
    {
        return session.getProperty(INSERT_EXISTING_PARTITIONS_BEHAVIOR, InsertExistingPartitionsBehavior.class);
    }

    private static Optional<String> text(ConnectorSession session, String property)
    {
        return Optional.ofNullable(session.getProperty(property, String.class)).filter(value -> !value.isEmpty());
    }

    private static Optional<Long> number(ConnectorSession session, String property)
    {
        return Optional.ofNullable(session.getProperty(property, Long.class));
    }

    private static void check(boolean condition, String message)
    {
        if (!condition) {
            throw new TrinoException(INVALID_SESSION_PROPERTY, message);
        }
    }

    public record Pin(String property, Version version) {}
}
