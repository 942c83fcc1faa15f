package dev.tidemark.server;

import com.google.common.base.Suppliers;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import io.airlift.log.Logger;
import io.trino.spi.security.AccessDeniedException;
import io.trino.spi.security.BasicPrincipal;
import io.trino.spi.security.PasswordAuthenticator;

import java.io.IOException;
import java.security.Principal;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Checks logins against a password file, which it reads again as it changes. While the file is broken nobody gets in,
 * since the edit that broke it may have been meant to lock someone out.
 */
final class PasswordFileAuthenticator
        implements PasswordAuthenticator
{
    private static final Logger log = Logger.get(PasswordFileAuthenticator.class);

    private final Supplier<Map<String, String>> hashes;
    // Checked for an unknown user, so that the time of a refusal does not tell which names exist
    private final String decoy;
    // A client sends its password with every query, and bcrypt is slow by design. This has a digest of each user's last good login.
    private final Map<String, HashCode> accepted = new ConcurrentHashMap<>();

    PasswordFileAuthenticator(PasswordFile file, Duration refreshPeriod)
            throws IOException
    {
        file.read();
        this.hashes = Suppliers.memoizeWithExpiration(() -> readOrNone(file), refreshPeriod);
        this.decoy = PasswordFile.hash(UUID.randomUUID().toString());
    }

    @Override
    public Principal createAuthenticatedPrincipal(String user, String password)
    {
        String hash = hashes.get().getOrDefault(user, decoy);
        HashCode login = Hashing.sha256().hashString(hash + password, UTF_8);
        if (!login.equals(accepted.get(user)) && !PasswordFile.matches(password, hash)) {
            throw new AccessDeniedException("Invalid credentials");
        }
        accepted.put(user, login);
        return new BasicPrincipal(user);
    }

    private static Map<String, String> readOrNone(PasswordFile file)
    {
        try {
            return file.read();
        }
        catch (IOException e) {
            log.error("Nobody can log in: %s", e.getMessage());
            return Map.of();
        }
    }
}
