package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.trino.sql.Sql;

/**
 * The warehouse of the in-process Trino, as Paimon's library sees it.
 */
public final class SharedWarehouse
{
    public static final PaimonWarehouse PAIMON = new PaimonWarehouse(Sql.ROOT);

    private SharedWarehouse() {}
}
