package dev.tidemark.trino;

import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.catalogs.CatalogFactory;
import dev.tidemark.trino.procedure.RewriteSink;
import dev.tidemark.trino.write.LateTable;
import dev.tidemark.trino.write.PaimonMergeHandle;
import dev.tidemark.trino.write.PaimonMergeSink;
import dev.tidemark.trino.write.PaimonPageSink;
import dev.tidemark.trino.write.PaimonWriteHandle;
import dev.tidemark.writer.WriteOptions;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMergeSink;
import io.trino.spi.connector.ConnectorMergeTableHandle;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.connector.ConnectorPageSinkId;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableExecuteHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;

import java.util.Optional;

import static java.util.Objects.requireNonNull;

@Internal
public final class PaimonPageSinkProvider
        implements ConnectorPageSinkProvider
{
    // Trino runs up to one writer for each core, and they should not take more than a quarter of the heap between them
    private static final long MAX_BUFFER_BYTES = Runtime.getRuntime().maxMemory() / 4 / Runtime.getRuntime().availableProcessors();
    // Trino has filled in the defaults, and a NULL that it sends was asked for
    private static final WriteOptions OPTIONS = WriteOptions.DEFAULT.withoutDefaults().withBufferBytes(MAX_BUFFER_BYTES);

    private final CatalogFactory catalogs;

    @Inject
    public PaimonPageSinkProvider(CatalogFactory catalogs)
    {
        this.catalogs = requireNonNull(catalogs, "catalogs is null");
    }

    @Override
    public ConnectorPageSink createPageSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorOutputTableHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        return pageSink(session, handle instanceof PaimonWriteHandle placed ? placed : ((LateTable.Place) credentials.orElseThrow()).handle());
    }

    @Override
    public ConnectorPageSink createPageSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorInsertTableHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        return pageSink(session, (PaimonWriteHandle) handle);
    }

    @Override
    public ConnectorPageSink createPageSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorTableExecuteHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        return new RewriteSink();
    }

    @Override
    public ConnectorMergeSink createMergeSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorMergeTableHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        return new PaimonMergeSink(((PaimonMergeHandle) handle).table().table().open(catalogs.create(session.getIdentity())), OPTIONS);
    }

    private ConnectorPageSink pageSink(ConnectorSession session, PaimonWriteHandle handle)
    {
        return new PaimonPageSink(handle.table().open(catalogs.create(session.getIdentity())), handle.overwriting() ? OPTIONS.overwriting() : OPTIONS);
    }
}
