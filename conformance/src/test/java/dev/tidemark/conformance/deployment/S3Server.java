package dev.tidemark.conformance.deployment;

import java.io.Closeable;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

import static com.google.common.base.Preconditions.checkState;

/**
 * S3Proxy on loopback. The objects of its bucket are the files of {@link #bucket}, so Paimon can read and write them too.
 */
public final class S3Server
        implements Closeable
{
    public static final String BUCKET = "lake";
    public static final String ACCESS_KEY = "test-access-key";
    public static final String SECRET_KEY = "test-secret-key";

    private final Path bucket;
    private final int port;
    private final Process process;

    public S3Server(Path folder)
            throws Exception
    {
        bucket = Files.createDirectories(folder.resolve("buckets").resolve(BUCKET));
        port = Processes.freePort();
        // Trino's listings have a header that S3Proxy does not know
        Path properties = Files.writeString(folder.resolve("s3proxy.properties"),
                """
                s3proxy.endpoint=http://127.0.0.1:%s
                s3proxy.authorization=aws-v2-or-v4
                s3proxy.identity=%s
                s3proxy.credential=%s
                s3proxy.ignore-unknown-headers=true
                s3proxy.metrics.enabled=false
                jclouds.provider=filesystem
                jclouds.identity=unused
                jclouds.credential=unused
                jclouds.filesystem.basedir=%s
                """.formatted(port, ACCESS_KEY, SECRET_KEY, bucket.getParent()));
        Path log = folder.resolve("s3proxy.log");
        String jar = Processes.ROOT.resolve("conformance/target/servers/s3proxy.jar").toString();
        process = Processes.start(new ProcessBuilder(
                Processes.JAVA, "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-jar", jar, "--properties", properties.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile()));
        Processes.await("S3Proxy", () -> {
            checkState(process.isAlive(), "S3Proxy has ended: %s", Files.readString(log));
            try (Socket _ = new Socket(InetAddress.getLoopbackAddress(), port)) {
                return true;
            }
            catch (ConnectException _) {
                return false;
            }
        });
    }

    public Path bucket()
    {
        return bucket;
    }

    public int port()
    {
        return port;
    }

    @Override
    public void close()
    {
        Processes.kill(process);
    }
}
