package dev.tidemark.ingest.delivery;

import com.google.common.base.Stopwatch;
import com.google.common.primitives.Longs;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.Internal;
import dev.tidemark.ingest.Setting;
import io.trino.spi.TrinoException;

import javax.net.ssl.SSLException;

import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertificateException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

import static com.google.common.base.Throwables.getCausalChain;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.ingest.Setting.invalid;
import static io.trino.spi.StandardErrorCode.REMOTE_HOST_GONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;
import static java.util.Objects.requireNonNull;

/**
 * Posts each message on its own, and the next only once the last has got a status of 2xx.
 * <p>
 * Any part of the URL but its host may be a secret, and so may a header. So no message has them, nor any text of the receiver's or of the
 * HTTP client's, which may quote them. For the same reason no redirect is followed.
 */
@Internal
public final class Webhook
        implements Destination
{
    private final HttpClient client;
    private final HttpRequest.Builder template;
    private final String receiver;
    private final Duration timeout;
    private final Retries retries;

    /**
     * @param url a user and password in it go as basic authentication
     * @param headers each as {@code Name: value}
     * @param timeout for one attempt, from connecting to the end of the answer
     */
    public Webhook(String url, List<String> headers, Duration timeout, Retries retries)
    {
        URI address = parse(url);
        this.receiver = "the webhook at %s://%s%s".formatted(address.getScheme(), address.getHost(), address.getPort() < 0 ? "" : ":" + address.getPort());
        this.timeout = timeout;
        this.retries = retries;
        this.template = HttpRequest.newBuilder(address).header("Content-Type", "application/json").header("User-Agent", "tidemark");
        if (address.getUserInfo() != null) {
            template.header("Authorization", "Basic " + Base64.getEncoder().encodeToString(address.getUserInfo().getBytes(UTF_8)));
        }
        for (int index = 0; index < headers.size(); index++) {
            addHeader(headers.get(index), index + 1);
        }
        this.client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).followRedirects(HttpClient.Redirect.NEVER).build();
    }

    @Override
    public boolean send(Message message, BooleanSupplier stopped)
    {
        HttpRequest request = template.copy().setHeader("Idempotency-Key", message.id()).POST(BodyPublishers.ofString(message.body(), UTF_8)).build();
        Retries.Attempts attempts = retries.begin(receiver);
        String cause;
        Duration asked;
        do {
            Future<HttpResponse<Void>> pending = client.sendAsync(request, BodyHandlers.discarding());
            asked = Duration.ZERO;
            try {
                HttpResponse<Void> response = await(pending, stopped);
                int status = response.statusCode();
                if (status / 100 == 2) {
                    return true;
                }
                if (status / 100 != 5 && status != 408 && status != 429) {
                    throw refusal(message, status);
                }
                cause = "HTTP status " + status;
                asked = response.headers().firstValue("Retry-After").map(Webhook::retryAfter).orElse(Duration.ZERO);
            }
            catch (TimeoutException _) {
                pending.cancel(true);
                cause = "no answer within %s ms".formatted(timeout.toMillis());
            }
            catch (ExecutionException e) {
                cause = describe(e);
            }
        }
        while (!stopped.getAsBoolean() && attempts.pauseAfter(cause, asked, stopped));
        return false;
    }

    @Override
    public boolean flush(BooleanSupplier stopped)
    {
        return true;
    }

    @Override
    public void close()
    {
        client.shutdownNow();
    }

    private HttpResponse<Void> await(Future<HttpResponse<Void>> pending, BooleanSupplier stopped)
            throws ExecutionException, TimeoutException
    {
        Stopwatch waiting = Stopwatch.createStarted();
        while (true) {
            try {
                return requireNonNull(Uninterruptibles.getUninterruptibly(pending, Retries.STEP));
            }
            catch (TimeoutException e) {
                if (stopped.getAsBoolean() || waiting.elapsed().compareTo(timeout) >= 0) {
                    throw e;
                }
            }
        }
    }

    private TrinoException refusal(Message message, int status)
    {
        String advice = status / 100 == 3
                ? "Redirects are not followed, so give the final URL"
                : "Check the URL, the credentials and what the receiver accepts";
        return error(
                REMOTE_HOST_GONE,
                "Cannot deliver to %s: it refused event %s with HTTP status %s. %s. Under a consumer, the next run sends it again",
                receiver,
                message.id(),
                status,
                advice);
    }

    private String describe(ExecutionException failure)
    {
        List<Throwable> causes = getCausalChain(failure);
        if (causes.stream().anyMatch(CertificateException.class::isInstance)) {
            throw error(REMOTE_HOST_GONE, "Cannot deliver to %s: its certificate is not trusted, has expired or is for another host. "
                    + "To trust it, set -Djavax.net.ssl.trustStore in TIDEMARK_JAVA_OPTIONS", receiver);
        }
        if (causes.stream().anyMatch(UnresolvedAddressException.class::isInstance)) {
            return "its host is unknown";
        }
        return switch (failure.getCause()) {
            case ConnectException _ -> "no connection";
            case SSLException _ -> "TLS failed";
            case null, default -> "the connection broke (%s)".formatted(causes.getLast().getClass().getSimpleName());
        };
    }

    // Seconds, or a date
    private static Duration retryAfter(String text)
    {
        try {
            return Longs.tryParse(text) instanceof Long seconds
                    ? Duration.ofSeconds(seconds)
                    : Duration.between(Instant.now(), RFC_1123_DATE_TIME.parse(text, Instant::from));
        }
        catch (DateTimeException _) {
            return Duration.ZERO;
        }
    }

    private void addHeader(String header, int number)
    {
        int colon = header.indexOf(':');
        try {
            template.setHeader(header.substring(0, Math.max(colon, 0)), header.substring(colon + 1).strip());
        }
        catch (IllegalArgumentException _) {
            throw invalid("%s number %s must be 'Name: value', on one line, and not one that HTTP itself sets, such as Host", Setting.WEBHOOK_HEADER, number);
        }
    }

    private static URI parse(String url)
    {
        try {
            URI address = new URI(url);
            if (address.getHost() != null && address.getPort() <= 65535 && String.valueOf(address.getScheme()).matches("(?i)https?")) {
                return address;
            }
        }
        catch (URISyntaxException _) {
            // Reported below, without the text
        }
        throw invalid("%s must be an http or https URL, with special characters percent-encoded", Setting.TO_WEBHOOK);
    }
}
