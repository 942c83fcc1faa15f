package dev.tidemark.format.memory;

import dev.tidemark.format.TableName;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

import static com.google.common.base.Preconditions.checkState;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestMemoryBudget
{
    private static final long MB = 1 << 20;
    private static final TableName TABLE = new TableName("plant", "orders");

    private final MemoryBudget budget = new MemoryBudget(600 * MB, Duration.ZERO);

    @Test
    void testAccountReportsAndGivesBack()
    {
        AggregatedMemoryContext trino = newSimpleAggregatedMemoryContext();
        AggregatedMemoryContext account = budget.open(TABLE, trino);
        hold(account, 10 * MB);
        hold(budget.open(TABLE, account), 5 * MB);
        assertThat(List.of(trino.getBytes(), budget.usedBytes())).containsOnly(15 * MB);
        account.close();
        assertThat(List.of(trino.getBytes(), budget.usedBytes())).containsOnly(0L);
    }

    @Test
    void testLargeAccountFailsAlone()
    {
        AggregatedMemoryContext large = budget.open(TABLE);
        LocalMemoryContext held = hold(large, 599 * MB);
        AggregatedMemoryContext small = budget.open(TABLE);
        hold(small, 20 * MB);
        assertThatThrownBy(() -> held.addBytes(MB))
                .hasMessage("Not enough memory for table plant.orders: the work needs 600MB, other work holds 20MB, and this node's budget is 600MB. "
                        + "Try again when less is running, or give the JVM a larger heap (-Xmx)");
        large.close();
        assertThat(budget.usedBytes()).isEqualTo(small.getBytes());
    }

    @Test
    void testRefusalByTrinoTakesNothing()
    {
        AggregatedMemoryContext account = budget.open(TABLE, bytes -> checkState(bytes == MB, "refused"));
        hold(account, MB);
        assertThatThrownBy(() -> hold(account, MB)).hasMessage("refused");
        assertThat(budget.usedBytes()).isEqualTo(MB);
        account.close();
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void testBuffersShareTheirPart()
    {
        assertThat(budget.allowance(0)).isEqualTo(100 * MB);
        List<LocalMemoryContext> buffers = new ArrayList<>();
        for (int buffer = 0; buffer < 20; buffer++) {
            buffers.add(hold(budget.open(TABLE), budget.allowance(0)));
        }
        assertThat(budget.usedBytes()).isLessThan(600 * MB);
        assertThat(budget.allowance(buffers.getFirst().getBytes())).isEqualTo(5 * MB);
    }

    @Test
    void testDroppedAccountIsFreed()
    {
        MemoryBudget patient = new MemoryBudget(600 * MB, Duration.ofSeconds(4));
        hold(patient.open(TABLE), 500 * MB);
        LocalMemoryContext later = hold(patient.open(TABLE), 400 * MB);
        assertThat(patient.usedBytes()).isEqualTo(later.getBytes());
    }

    private static LocalMemoryContext hold(AggregatedMemoryContext account, long bytes)
    {
        LocalMemoryContext memory = account.newLocalMemoryContext("test");
        memory.setBytes(bytes);
        return memory;
    }
}
