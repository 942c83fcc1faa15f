package dev.tidemark.server;

import io.trino.spi.security.AccessDeniedException;
import io.trino.spi.security.PasswordAuthenticator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestPasswordFile
{
    private PasswordFile file;

    @BeforeEach
    void name(@TempDir Path folder)
    {
        file = new PasswordFile(folder.resolve("users"));
    }

    @Test
    void testLoginsFollowTheFile()
            throws IOException
    {
        file.put("ann", "pässword: one", false);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file.path()))).isEqualTo("rw-------");
        PasswordAuthenticator logins = new PasswordFileAuthenticator(file, Duration.ofNanos(1));
        assertThat(logins.createAuthenticatedPrincipal("ann", "pässword: one").getName()).isEqualTo("ann");
        assertRefused(logins, "ann", "x".repeat(1000));
        assertRefused(logins, "bob", "pässword: one");

        assertThatThrownBy(() -> file.put("ann", "two", false)).hasMessageContaining("--replace");
        file.put("ann", "two", true);
        assertRefused(logins, "ann", "pässword: one");
        assertThat(logins.createAuthenticatedPrincipal("ann", "two").getName()).isEqualTo("ann");

        Files.writeString(file.path(), "bob:pasted-secret\n", APPEND);
        assertRefused(logins, "ann", "two");
        assertThatThrownBy(file::read).hasMessageContaining("Line 2").hasMessageNotContaining("pasted-secret");
    }

    @Test
    void testFileFromAnotherEditor()
            throws IOException
    {
        String hash = PasswordFile.hash("one");
        Files.writeString(file.path(), "\uFEFF# the team\r\n\r\nann:%s \r\nbo b : %s".formatted(hash, hash));
        file.put("cy", "three", false);
        assertThat(file.read()).containsOnlyKeys("ann", "bo b", "cy").containsEntry("bo b", hash);
        assertThat(file.path()).content().startsWith("# the team\n");

        Files.writeString(file.path(), "ann:" + hash, APPEND);
        assertThatThrownBy(file::read).hasMessageContaining("Line 6").hasMessageContaining("repeats the user 'ann'");
    }

    @Test
    void testWhatNoClientCouldSendIsRefused()
    {
        for (String name : List.of("", "a:b", "a\nb", "#a", " a", "é")) {
            assertThatThrownBy(() -> file.put(name, "one", false)).hasMessageContaining("A user's name must be");
        }
        for (String password : List.of("", "x".repeat(73), "密码")) {
            assertThatThrownBy(() -> file.put("ann", password, false)).hasMessageStartingWith("A password ");
        }
        assertThat(file.path()).doesNotExist();
    }

    private static void assertRefused(PasswordAuthenticator logins, String user, String password)
    {
        assertThatThrownBy(() -> logins.createAuthenticatedPrincipal(user, password)).isInstanceOf(AccessDeniedException.class);
    }
}
