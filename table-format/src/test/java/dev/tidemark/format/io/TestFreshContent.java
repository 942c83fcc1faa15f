package dev.tidemark.format.io;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

final class TestFreshContent
{
    @Test
    void testContentThatWentStaleBeforeItsLinkIsMadeAgain(@TempDir Path folder)
    {
        Path file = folder.resolve("stamped");
        AtomicBoolean first = new AtomicBoolean(true);
        assertThat(Storage.local().createFresh(file.toString(), () -> {
            if (first.getAndSet(false)) {
                sleepUninterruptibly(Duration.ofMillis(300));
                return "out of date".getBytes(UTF_8);
            }
            return "fresh".getBytes(UTF_8);
        })).hasValue("fresh".getBytes(UTF_8));
        assertThat(file).hasContent("fresh");
        assertThat(Storage.local().createFresh(file.toString(), () -> "fresh".getBytes(UTF_8))).isEmpty();
    }
}
