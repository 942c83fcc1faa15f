package dev.tidemark.conformance.deployment;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Optional;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * A way to the test's metastore that goes dead at a chosen call, as if the caller were killed just before or just after it.
 */
final class DyingLink
        implements Closeable
{
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final int metastorePort;
    private volatile Optional<String> fatalCall = Optional.empty();
    private volatile boolean delivers;
    private volatile boolean dead;

    DyingLink(String metastore)
            throws IOException
    {
        metastorePort = URI.create(metastore).getPort();
        Thread.startVirtualThread(this::accept);
    }

    String address()
    {
        return "thrift://127.0.0.1:" + listener.getLocalPort();
    }

    void dieAt(String call, boolean afterDelivery)
    {
        delivers = afterDelivery;
        fatalCall = Optional.of(call);
    }

    void revive()
    {
        fatalCall = Optional.empty();
        dead = false;
    }

    @Override
    public void close()
            throws IOException
    {
        listener.close();
    }

    private void accept()
    {
        try {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), metastorePort);
                Thread.startVirtualThread(() -> relay(client, server, true));
                Thread.startVirtualThread(() -> relay(server, client, false));
            }
        }
        catch (IOException _) {
            // Closed
        }
    }

    private void relay(Socket from, Socket to, boolean requests)
    {
        byte[] buffer = new byte[1 << 16];
        try (from; to) {
            for (int length = from.getInputStream().read(buffer); length > 0; length = from.getInputStream().read(buffer)) {
                // A reply starts with the name of its call too
                if (requests != delivers && fatalCall.filter(new String(buffer, 0, length, ISO_8859_1)::contains).isPresent()) {
                    dead = true;
                }
                if (dead) {
                    return;
                }
                to.getOutputStream().write(buffer, 0, length);
            }
        }
        catch (IOException _) {
            // The other direction has closed both ends
        }
    }
}
