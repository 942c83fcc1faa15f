package dev.tidemark.format.io;

import io.airlift.log.Logger;
import io.trino.filesystem.Location;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Warns when a call to a remote store has had no answer for five seconds. The clients of S3 and Azure repeat a request to an
 * endpoint that is down for minutes, and log nothing meanwhile. A bucket gets at most one warning a minute.
 */
final class SlowCalls
{
    private static final Logger log = Logger.get(SlowCalls.class);
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration QUIET_TIME = Duration.ofMinutes(1);
    private static final Set<String> WARNED_BUCKETS = ConcurrentHashMap.newKeySet();

    private SlowCalls() {}

    /**
     * @return to be completed when the call ends, which cancels its timer
     */
    static CompletableFuture<Boolean> watch(String verb, Location location)
    {
        CompletableFuture<Boolean> answered = new CompletableFuture<>();
        CompletableFuture<Void> _ = answered.completeOnTimeout(false, PATIENCE.toMillis(), MILLISECONDS).thenAccept(inTime -> {
            if (!inTime) {
                warn(verb, location);
            }
        });
        return answered;
    }

    private static void warn(String verb, Location location)
    {
        String bucket = location.scheme().orElse("") + "://" + location.host().orElse("");
        if (WARNED_BUCKETS.add(bucket)) {
            CompletableFuture.delayedExecutor(QUIET_TIME.toMillis(), MILLISECONDS).execute(() -> WARNED_BUCKETS.remove(bucket));
            String advice = StoreFailures.addressAdvice(location);
            log.warn("Still trying to %s %s after %s seconds, and may go on for some minutes. %s", verb, location, PATIENCE.toSeconds(), advice);
        }
    }
}
