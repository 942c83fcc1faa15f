package dev.tidemark.format.io;

import com.google.common.base.Ascii;
import com.google.common.primitives.Ints;
import dev.tidemark.Internal;
import io.trino.filesystem.Location;

import java.net.ConnectException;
import java.net.UnknownHostException;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

import static com.google.common.base.Strings.nullToEmpty;
import static com.google.common.base.Throwables.getCausalChain;
import static com.google.common.base.Throwables.getRootCause;
import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_NOT_IMPLEMENTED;
import static java.net.HttpURLConnection.HTTP_PRECON_FAILED;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * Reads the failure of a store, and puts it into words. Trino's file systems say only what they were doing, and leave the reason to the cause.
 */
@Internal
public final class StoreFailures
{
    private static final int MAX_REASON_LENGTH = 400;
    private static final int HTTP_INSUFFICIENT_STORAGE = 507;
    // How each SDK spells the HTTP status in its messages, by its package. This module depends on none of them.
    private static final Map<String, Pattern> STATUS_SPELLINGS = Map.of(
            "software.amazon.", Pattern.compile("Status Code: (\\d{3})"),
            "com.azure.", Pattern.compile("Status code (\\d{3}),"),
            "com.google.api.", Pattern.compile("^(\\d{3})\\b"));
    private static final Pattern NO_SPACE = Pattern.compile("(^|: )(No space left on device|Disk quota exceeded|The (DiskSpace|NameSpace) quota)");

    private StoreFailures() {}

    public static String describe(Throwable failure)
    {
        String text = requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
        List<Throwable> causes = getCausalChain(failure);
        String reason = reason(causes.getLast());
        if (!text.contains(reason)) {
            text += ": " + Ascii.truncate(reason, MAX_REASON_LENGTH, "...");
        }
        if (hasStatus(failure, HTTP_UNAUTHORIZED, HTTP_FORBIDDEN)) {
            return text + ". Check the store's keys in the catalog file, and their rights";
        }
        if (isOutOfSpace(failure)) {
            return text + ". Free some space in the store, or raise its quota";
        }
        if (reason.startsWith("No factory for location")) {
            return "its store is not turned on. Set fs.s3.enabled, fs.gcs.enabled, fs.azure.enabled, fs.hadoop.enabled or fs.local.enabled to "
                    + "true in the catalog file";
        }
        if (causes.stream().anyMatch(cause -> cause instanceof ConnectException || cause instanceof UnknownHostException)) {
            return text + ". Check the store's address in the catalog file, and that it is running";
        }
        return text;
    }

    /**
     * Whether this failure of {@link Storage#createIfAbsent} came before the file could exist. After any other, the file may yet appear.
     */
    public static boolean leftNoFile(Throwable failure)
    {
        return getCausalChain(failure).stream().anyMatch(NotCreatedException.class::isInstance);
    }

    /**
     * Whether the object that a read had opened was replaced or deleted under it. The client of GCS asks for the generation that it
     * found at first, and is told 404; that of Azure asks for the ETag, and is told 412. NFS calls the handle stale.
     */
    public static boolean isVersionGone(Throwable failure)
    {
        return status(failure, "com.google.api.") == HTTP_NOT_FOUND
                || status(failure, "com.azure.") == HTTP_PRECON_FAILED
                || reason(getRootCause(failure)).endsWith("Stale file handle");
    }

    /**
     * Whether the failure comes from the SDK of an object store, which need not make it an {@code IOException}.
     */
    public static boolean isOfClient(Throwable failure)
    {
        return getCausalChain(failure).stream().anyMatch(cause -> STATUS_SPELLINGS.keySet().stream().anyMatch(cause.getClass().getName()::startsWith));
    }

    static String addressAdvice(Location location)
    {
        return "Check %s, and that this machine can reach it".formatted(switch (location.scheme().orElse("")) {
            case "s3", "s3a", "s3n" -> "the endpoint of S3 in the catalog properties 's3.endpoint' and 's3.region'";
            case "oss" -> "the endpoint of OSS in the catalog property 'fs.oss.endpoint'";
            case "gs" -> "the endpoint of GCS in the catalog property 'gcs.endpoint', by default storage.googleapis.com";
            default -> "the host " + location.host().orElse("of the store");
        });
    }

    static boolean isOutOfSpace(Throwable failure)
    {
        return hasStatus(failure, HTTP_INSUFFICIENT_STORAGE) || NO_SPACE.matcher(reason(getRootCause(failure))).find();
    }

    /**
     * Whether the store answered that it will not make a write, and no earlier try of the same request can still arrive.
     */
    static boolean isRefusal(Throwable failure)
    {
        if (!isOfClient(failure)) {
            return isOutOfSpace(failure);
        }
        // Only the SDK of S3 and OSS tells how often it has tried
        return reason(getRootCause(failure)).endsWith("(SDK Attempt Count: 1)") && hasStatus(
                failure, HTTP_BAD_REQUEST, HTTP_UNAUTHORIZED, HTTP_FORBIDDEN, HTTP_NOT_FOUND, HTTP_CONFLICT, HTTP_NOT_IMPLEMENTED, HTTP_INSUFFICIENT_STORAGE);
    }

    static boolean hasStatus(Throwable failure, int... statuses)
    {
        return STATUS_SPELLINGS.keySet().stream().anyMatch(sdk -> Ints.contains(statuses, status(failure, sdk)));
    }

    /**
     * @return 0 if the failure is no answer to a request of this SDK
     */
    private static int status(Throwable failure, String sdk)
    {
        return getCausalChain(failure).stream()
                .filter(cause -> cause.getClass().getName().startsWith(sdk))
                .flatMap(cause -> requireNonNull(STATUS_SPELLINGS.get(sdk)).matcher(nullToEmpty(cause.getMessage())).results())
                .mapToInt(match -> Integer.parseInt(match.group(1)))
                .findFirst()
                .orElse(0);
    }

    // The message of an AccessDeniedException is only the path
    private static String reason(Throwable cause)
    {
        return cause instanceof AccessDeniedException ? "Permission denied" : nullToEmpty(cause.getMessage()).lines().findFirst().orElse("");
    }
}
