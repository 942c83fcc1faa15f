package dev.tidemark.catalogs;

import com.google.common.reflect.Reflection;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Tracer;
import io.trino.spi.BlocksHashFactory;
import io.trino.spi.HostAddress;
import io.trino.spi.Node;
import io.trino.spi.NodeManager;
import io.trino.spi.PageIndexerFactory;
import io.trino.spi.PageSorter;
import io.trino.spi.VersionEmbedder;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.MetadataProvider;
import io.trino.spi.type.TypeManager;

/**
 * What Trino's file systems ask of a server, for a program that is not one.
 */
final class StandaloneContext
        implements ConnectorContext
{
    @Override
    public OpenTelemetry getOpenTelemetry()
    {
        return OpenTelemetry.noop();
    }

    @Override
    public Tracer getTracer()
    {
        return getOpenTelemetry().getTracer("tidemark");
    }

    @Override
    public Node getCurrentNode()
    {
        return new LocalNode();
    }

    // The HDFS module binds each of the following, and uses none

    @Override
    public NodeManager getNodeManager()
    {
        return absent(NodeManager.class);
    }

    @Override
    public VersionEmbedder getVersionEmbedder()
    {
        return absent(VersionEmbedder.class);
    }

    @Override
    public TypeManager getTypeManager()
    {
        return absent(TypeManager.class);
    }

    @Override
    public MetadataProvider getMetadataProvider()
    {
        return absent(MetadataProvider.class);
    }

    @Override
    public PageSorter getPageSorter()
    {
        return absent(PageSorter.class);
    }

    @Override
    public PageIndexerFactory getPageIndexerFactory()
    {
        return absent(PageIndexerFactory.class);
    }

    @Override
    public BlocksHashFactory getBlocksHashFactory()
    {
        return absent(BlocksHashFactory.class);
    }

    private static <T> T absent(Class<T> service)
    {
        return Reflection.newProxy(service, (proxy, method, arguments) -> switch (method.getName()) {
            case "hashCode" -> System.identityHashCode(proxy);
            case "equals" -> proxy == arguments[0];
            case "toString" -> service.getSimpleName();
            default -> throw new UnsupportedOperationException(service.getSimpleName() + " exists only in a Trino server");
        });
    }

    private record LocalNode()
            implements Node
    {
        @Override
        public String getHost()
        {
            return "localhost";
        }

        @Override
        public HostAddress getHostAndPort()
        {
            return HostAddress.fromString(getHost());
        }

        @Override
        public String getNodeIdentifier()
        {
            return "tidemark";
        }

        @Override
        public String getVersion()
        {
            return "standalone";
        }

        @Override
        public boolean isCoordinator()
        {
            return true;
        }
    }
}
