package dev.tidemark.ingest.load;

import dev.tidemark.testing.Warehouse;
import org.junit.jupiter.api.Test;

import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestLease
{
    private final Warehouse warehouse = Warehouse.inMemory();

    @Test
    void testFencedProcessCannotOverwriteItsSuccessor()
    {
        Lease first = take("erp");
        assertThat(first.inherited()).isEmpty();
        first.save(Map.of("offset", 100L));
        take("erp");
        Lease third = take("erp");
        assertThat(third.inherited()).contains(Map.of("offset", 100L));
        third.save(Map.of("offset", 100L));
        assertThat(third.retirePredecessors()).containsExactly(1L, 2L);

        first.save(Map.of("offset", 120L));
        assertThatThrownBy(first::check)
                .hasMessage("This process is fenced: another has taken over load 'erp' of table t. To share a table, give each process its own --name");
        third.check();
        assertThat(take("erp").inherited()).contains(Map.of("offset", 100L));
    }

    @Test
    void testRetiredStateIsNoFreshStart()
    {
        take("erp").save(Map.of("offset", 100L));
        Lease slow = take("erp");
        Lease fast = take("erp");
        fast.save(Map.of("offset", 100L));
        fast.retirePredecessors();
        assertThatThrownBy(slow::inherited).isInstanceOf(Lease.FencedException.class);
        assertThat(take("mes").inherited()).isEmpty();
    }

    private Lease take(String name)
    {
        return new Lease(warehouse.storage(), warehouse.location() + "/ingest", name, "table t");
    }
}
