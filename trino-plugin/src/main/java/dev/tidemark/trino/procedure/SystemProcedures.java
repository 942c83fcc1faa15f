package dev.tidemark.trino.procedure;

import dev.tidemark.Internal;
import dev.tidemark.trino.catalog.Transactions;
import io.trino.spi.procedure.Procedure;

import java.util.Set;

/**
 * The procedures of the schema {@code system}, which {@code CALL} runs.
 */
@Internal
public final class SystemProcedures
{
    private SystemProcedures() {}

    public static Set<Procedure> all(Transactions transactions)
    {
        RegisterProcedures registering = new RegisterProcedures(transactions);
        return Set.of(
                new TagSchemaProcedure(transactions).procedure(),
                registering.register(),
                registering.unregister(),
                new MigrateProcedure(transactions).procedure());
    }
}
