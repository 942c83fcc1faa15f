package dev.tidemark.catalogs.config;

import com.google.inject.CreationException;
import com.google.inject.Injector;
import com.google.inject.spi.Message;
import dev.tidemark.Internal;
import io.airlift.bootstrap.ApplicationConfigurationException;
import io.airlift.bootstrap.Bootstrap;
import io.trino.spi.TrinoException;

import java.util.Collection;
import java.util.regex.Pattern;

import static io.trino.spi.StandardErrorCode.CONFIGURATION_INVALID;
import static java.util.stream.Collectors.joining;

/**
 * Starts a catalog, and reports bad properties in one line. Airlift and Guice would add pages of class and method names.
 */
@Internal
public final class ConfigurationErrors
{
    private static final Pattern INTERNALS = Pattern.compile(
            "io\\.trino\\.spi\\.TrinoException: |Invalid configuration property with prefix '': | \\(for class [\\w.$]+\\)| in order to call \\[.*]");

    private ConfigurationErrors() {}

    public static Injector initialize(Bootstrap bootstrap)
    {
        try {
            return bootstrap.initialize();
        }
        catch (ApplicationConfigurationException e) {
            throw invalid(e.getErrors(), e);
        }
        catch (CreationException e) {
            throw invalid(e.getErrorMessages(), e);
        }
    }

    private static TrinoException invalid(Collection<Message> errors, Exception cause)
    {
        String message = errors.stream().map(error -> INTERNALS.matcher(error.getMessage()).replaceAll("")).distinct().collect(joining("; "));
        return new TrinoException(CONFIGURATION_INVALID, message, cause);
    }
}
