package dev.tidemark.cli;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Nothing here starts a server.
 */
final class TestServerOptions
{
    @TempDir
    private Path folder;

    @Test
    void testOtherAddressNeedsTlsAndPasswords()
    {
        for (String address : new String[] {"0.0.0.0", "::", "192.0.2.1"}) {
            assertRefused("needs both --tls PEM and --password-file", "--listen", address);
            assertRefused("needs both --tls PEM and --password-file", "--listen", address, "--tls", "a");
            assertRefused("needs both --tls PEM and --password-file", "--listen", address, "--password-file", "a");
        }
        assertRefused("--password-file needs --tls", "--password-file", "a");
        assertRefused("The port is set with --port", "--listen", "127.0.0.1:8080");
        assertRefused("The port is set with --port", "--listen", "0");
    }

    @Test
    void testBadFilesAreNamed()
            throws IOException
    {
        Path jar = Files.writeString(folder.resolve("plugin.jar"), "secret");
        assertRefused("a private key that has no passphrase", "--tls", jar.toString());
        assertRefused("not a file that can be read", "--access-rules", folder.toString());
        assertRefused("\"privilege\"", "--access-rules", Files.writeString(folder.resolve("rules"), "{\"tables\": [], \"privilege\": 1}").toString());
        assertRefused("a subfolder for each plugin", "--plugins", folder.toString());
    }

    @Test
    void testLocationsAreOnForLoopbackAlone()
            throws IOException
    {
        assertThat(defaults("node.bind-ip=127.0.0.1", Optional.empty()).values()).containsExactly(true, true, true);
        assertThat(defaults("node.bind-ip=0.0.0.0", Optional.empty()).values()).containsOnly(false);
        assertThat(defaults("", Optional.empty()).values()).containsOnly(false);
        assertThat(defaults("node.bind-ip=127.0.0.1", Optional.of("0.0.0.0")).values()).containsOnly(false);
    }

    private Map<String, Boolean> defaults(String config, Optional<String> listen)
            throws IOException
    {
        Files.writeString(folder.resolve("config.properties"), config);
        ServerOptions options = new ServerOptions();
        try (TrinoSetup setup = new TrinoSetup(folder, folder, options, 0)) {
            // Set only now, since the setup tries its port on the address
            options.listen = listen;
            return setup.catalogDefaults();
        }
    }

    private static void assertRefused(String message, String... flags)
    {
        assertThatThrownBy(() -> CommandLine.populateCommand(new ServerOptions(), flags).check(_ -> {})).hasMessageContaining(message);
    }
}
