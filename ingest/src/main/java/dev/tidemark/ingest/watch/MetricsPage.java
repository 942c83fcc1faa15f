package dev.tidemark.ingest.watch;

import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;

import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

import static java.util.stream.Collectors.groupingBy;

/**
 * The metrics of all loads, for Prometheus. Loads with the same table and name are added up, since a series may appear only once.
 */
final class MetricsPage
{
    private MetricsPage() {}

    static MetricSnapshots of(List<LoadMetrics> loads)
    {
        Map<Labels, List<LoadMetrics>> series = loads.stream().collect(groupingBy(LoadMetrics::labels));
        HistogramSnapshot.Builder lag = HistogramSnapshot.builder()
                .name("tidemark_ingest_lag_seconds")
                .help("Time from when an event was sent until it was visible.");
        series.forEach((labels, alike) -> {
            Histogram sum = new Histogram();
            alike.forEach(load -> load.addLagTo(sum));
            lag.dataPoint(sum.toDataPoint(labels));
        });
        return MetricSnapshots.of(
                counter(series, "events_read", "Events taken from the source.", LoadMetrics::readEvents),
                counter(series, "events", "Events committed.", LoadMetrics::committedEvents),
                counter(series, "bad_events", "Records kept as dead letters.", LoadMetrics::badEvents),
                counter(series, "unknown_fields", "Values of fields that the table lacks.", LoadMetrics::unknownFields),
                counter(series, "commits", "Commits of events.", LoadMetrics::commits),
                counter(series, "compaction_seconds", "Time spent compacting.", LoadMetrics::compactionSeconds),
                counter(series, "archive_seconds", "Time spent archiving history.", LoadMetrics::archiveSeconds),
                counter(series, "archive_failures", "Failures to archive history.", LoadMetrics::archiveFailures),
                lag.build());
    }

    private static CounterSnapshot counter(Map<Labels, List<LoadMetrics>> series, String name, String help, ToDoubleFunction<LoadMetrics> value)
    {
        CounterSnapshot.Builder counter = CounterSnapshot.builder().name("tidemark_ingest_" + name).help(help);
        series.forEach((labels, alike) -> {
            counter.dataPoint(CounterDataPointSnapshot.builder().labels(labels).value(alike.stream().mapToDouble(value).sum()).build());
        });
        return counter.build();
    }
}
