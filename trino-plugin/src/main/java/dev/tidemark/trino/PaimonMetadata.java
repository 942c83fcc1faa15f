package dev.tidemark.trino;

import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.system.SystemTables;

import java.util.concurrent.Executor;

final class PaimonMetadata
        extends ReadingMetadata
{
    PaimonMetadata(Tables tables, SystemTables systemTables, Executor executor)
    {
        super(tables, systemTables, executor);
    }
}
