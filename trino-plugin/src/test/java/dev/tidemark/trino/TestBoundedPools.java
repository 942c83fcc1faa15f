package dev.tidemark.trino;

import org.junit.jupiter.api.Test;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestBoundedPools
{
    @Test
    void testThreadsAndQueueAreBounded()
    {
        CompletableFuture<String> gate = new CompletableFuture<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Runnable task = () -> {
            threads.add(Thread.currentThread());
            gate.join();
        };
        try (ExecutorService pool = BoundedPools.create("small", 2, 3)) {
            try {
                for (int count = 0; count < 5; count++) {
                    pool.execute(task);
                }
                assertThatThrownBy(() -> pool.execute(task)).hasMessage("3 tasks are waiting for the threads small; try again when less is running");
            }
            finally {
                gate.complete("open");
            }
        }
        assertThat(threads).hasSize(2);
    }
}
