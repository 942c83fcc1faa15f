package dev.tidemark.trino.write;

import dev.tidemark.format.snapshot.Authorship;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.Test;

import java.util.Optional;
import java.util.function.Supplier;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_FAILED;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestStatementAttempts
{
    private final StatementAttempts statement = new StatementAttempts(new Authorship("planner", Optional.empty()));
    private final TrinoException failed = new TrinoException(PAIMON_COMMIT_FAILED, "refused");
    private final TrinoException unknown = new TrinoException(PAIMON_COMMIT_UNKNOWN, "reply lost");

    @Test
    void testStepRunsUntilItSucceedsOnce()
    {
        assertThatThrownBy(() -> statement.attempt(failing(failed))).isSameAs(failed);
        assertThat(statement.attempt(() -> "first")).isEqualTo("first");
        assertThat(statement.attempt(() -> "second")).isEqualTo("first");
    }

    @Test
    void testUnknownOutcomeIsNotOverruledByALaterFailure()
    {
        assertThatThrownBy(() -> statement.attempt(failing(unknown))).isSameAs(unknown);
        assertThatThrownBy(() -> statement.attempt(failing(failed))).isSameAs(unknown);
        assertThatThrownBy(() -> statement.attemptUnlessUndone(failing(failed))).isSameAs(unknown);
        assertThat(statement.attemptUnlessUndone(() -> "found")).isEqualTo("found");
    }

    @Test
    void testUndoneStepIsNotRunAgain()
    {
        assertThatThrownBy(() -> statement.attemptUnlessUndone(failing(failed))).hasMessage("refused");
        assertThatThrownBy(() -> statement.attemptUnlessUndone(() -> "second"))
                .hasMessage("refused")
                .isInstanceOfSatisfying(TrinoException.class, e -> assertThat(e.getErrorCode().isFatal()).isTrue());
    }

    private static Supplier<String> failing(TrinoException failure)
    {
        return () -> {
            throw failure;
        };
    }
}
