package dev.tidemark.server;

import io.trino.spi.Plugin;
import io.trino.spi.security.PasswordAuthenticator;
import io.trino.spi.security.PasswordAuthenticatorFactory;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/**
 * Trino's own plugin for password files comes only with its server archive, so {@code serve} has this one. Its name differs, so both can be loaded.
 */
public final class PasswordFilePlugin
        implements Plugin, PasswordAuthenticatorFactory
{
    public static final String NAME = "tidemark-file";
    public static final String FILE = "file.password-file";

    private static final Duration REFRESH_PERIOD = Duration.ofSeconds(2);

    @Override
    public Iterable<PasswordAuthenticatorFactory> getPasswordAuthenticatorFactories()
    {
        return List.of(this);
    }

    @Override
    public String getName()
    {
        return NAME;
    }

    @Override
    public PasswordAuthenticator create(Map<String, String> config)
    {
        try {
            return new PasswordFileAuthenticator(new PasswordFile(Path.of(requireNonNull(config.get(FILE), FILE + " is not set"))), REFRESH_PERIOD);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }
}
