package dev.tidemark.conformance.deployment;

import dev.tidemark.cli.Tidemark;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

@Tag("long")
final class TestUnreachableStore
{
    @Test
    void testServeWarnsAtItsStartAndDuringQuery(@TempDir Path folder)
            throws Exception
    {
        String endpoint = "http://127.0.0.1:" + Processes.freePort();
        Path catalog = Files.write(folder.resolve("paimon.properties"), List.of(
                "connector.name=paimon",
                "warehouse=s3://lake/warehouse",
                "s3.endpoint=" + endpoint,
                "s3.path-style-access=true",
                "s3.aws-access-key=" + S3Server.ACCESS_KEY,
                "s3.aws-secret-key=" + S3Server.SECRET_KEY));
        Jdbc sql = new Jdbc(Processes.freePort());
        Path log = folder.resolve("serve.log");
        Process server = Processes.start(new ProcessBuilder(
                Processes.JAVA,
                "-Dtidemark.root=" + Processes.ROOT,
                "-Dtidemark.home=" + System.getProperty("tidemark.home"),
                "-cp",
                System.getProperty("java.class.path"),
                Tidemark.class.getName(),
                "serve",
                "--catalog=" + catalog,
                "--port=" + sql.port()).redirectErrorStream(true).redirectOutput(log.toFile()));
        try {
            Processes.awaitLine(server, log, "JDBC URL");
            assertThat(Files.readString(log)).contains("warning: S3 does not answer at " + endpoint, "'s3.endpoint'");

            Thread.ofPlatform().daemon().start(() -> catchThrowable(() -> sql.run("SHOW SCHEMAS")));
            Processes.awaitLine(server, log, "Still trying to list s3://lake/warehouse");
            assertThat(Files.readString(log)).doesNotContain(S3Server.SECRET_KEY);
        }
        finally {
            Processes.kill(server);
        }
    }
}
