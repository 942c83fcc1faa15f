package dev.tidemark.cli;

import io.trino.spi.TrinoException;

import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Replaces <code>${ENV:NAME}</code> by that variable of the environment, which keeps a secret out of files and of the list of processes.
 */
final class Variables
{
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{ENV:(\\w+)}");

    private Variables() {}

    /**
     * @param failure makes the error from its cause
     */
    static String expand(String text, Function<String, TrinoException> failure)
    {
        return VARIABLE.matcher(text).replaceAll(variable -> Matcher.quoteReplacement(Optional.ofNullable(System.getenv(variable.group(1)))
                .orElseThrow(() -> failure.apply("the environment variable %s is not set".formatted(variable.group(1))))));
    }
}
