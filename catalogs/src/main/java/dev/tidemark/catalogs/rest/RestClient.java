package dev.tidemark.catalogs.rest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.JsonObject;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_CATALOG_ERROR;
import static io.trino.spi.StandardErrorCode.CONFIGURATION_INVALID;
import static java.lang.Math.min;
import static java.net.HttpURLConnection.HTTP_BAD_GATEWAY;
import static java.net.HttpURLConnection.HTTP_GATEWAY_TIMEOUT;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

/**
 * Sends the requests of the protocol. Paths are lists of names, which are encoded here.
 * <p>
 * A read is repeated after a lost connection, or the status 429, 502, 503 or 504. A change is repeated only if it never left, or the server
 * turned it away with 429 or 503. A gateway can also answer 503 to a change that the server has made. So if a repeat fails after a 503,
 * the error is no {@link RestException}, which callers take for the server's verdict, and says that the change may have been made.
 */
final class RestClient
{
    static final String HEADER_PREFIX = "header.";
    static final int HTTP_TOO_MANY_REQUESTS = 429;

    private static final String CONFIG_PATH = "/v1/config";
    private static final Set<Integer> REPEATED_FOR_CHANGE = Set.of(HTTP_TOO_MANY_REQUESTS, HTTP_UNAVAILABLE);
    private static final Set<Integer> REPEATED_FOR_READ = Set.of(HTTP_TOO_MANY_REQUESTS, HTTP_UNAVAILABLE, HTTP_BAD_GATEWAY, HTTP_GATEWAY_TIMEOUT);
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long MAX_PAUSE_MILLIS = 30_000;
    private static final int MIN_SECRET_LENGTH = 6;

    private final HttpClient http;
    private final String server;
    private final Duration timeout;
    private final int maxRetries;
    private final Authenticator authenticator;
    // Fetched at first use, so that Trino starts while the catalog is down
    private final Supplier<Map<String, String>> options;

    RestClient(HttpClient http, RestCatalogConfig config, Authenticator authenticator, Map<String, String> clientOptions)
    {
        this.http = requireNonNull(http, "http is null");
        this.server = CharMatcher.is('/').trimTrailingFrom(config.getUri().orElseThrow().toString());
        this.timeout = config.getRequestTimeout().toJavaTime();
        // To Failsafe, -1 would mean for ever
        this.maxRetries = Math.max(0, config.getMaxRetries());
        this.authenticator = requireNonNull(authenticator, "authenticator is null");
        this.options = Suppliers.memoize(() -> negotiate(clientOptions));
    }

    static List<String> tablePath(TableName name, String... rest)
    {
        return ImmutableList.<String>builder().add("databases", name.database(), "tables", name.table()).add(rest).build();
    }

    static boolean wasNeverSent(@Nullable Throwable failure)
    {
        return failure instanceof ConnectException || failure instanceof HttpConnectTimeoutException;
    }

    /**
     * The options in force. The server's overrides win over the catalog file, which wins over the server's defaults.
     */
    Map<String, String> options()
    {
        return options.get();
    }

    <T> T get(List<String> path, Function<JsonObject, T> decoder)
    {
        return call(request("GET", path, Map.of(), ""), options(), decoder);
    }

    <T> Optional<T> find(List<String> path, Function<JsonObject, T> decoder)
    {
        RestRequest request = request("GET", path, Map.of(), "");
        return unlessMissing(() -> call(request, options(), decoder));
    }

    /**
     * All pages of a list; empty if what holds the list does not exist.
     */
    <T> List<T> list(List<String> path, String key, Function<JsonNode, T> decoder)
    {
        List<T> items = new ArrayList<>();
        Set<String> tokens = new HashSet<>();
        Map<String, String> query = Map.of();
        while (true) {
            RestRequest request = request("GET", path, query, "");
            Supplier<Optional<String>> page = () -> call(request, options(), json -> {
                json.find(key).ifPresent(_ -> json.array(key).forEach(item -> items.add(decoder.apply(item))));
                return json.findText("nextPageToken").filter(token -> !token.isEmpty());
            });
            Optional<String> next = query.isEmpty() ? unlessMissing(page).flatMap(Function.identity()) : page.get();
            if (next.isEmpty()) {
                return items;
            }
            if (!tokens.add(next.orElseThrow())) {
                throw error(PAIMON_CATALOG_ERROR, "%s repeats a page of its list", describe(request));
            }
            query = Map.of("pageToken", next.orElseThrow());
        }
    }

    <T> T post(List<String> path, ObjectNode body, Function<JsonObject, T> decoder)
    {
        return postFresh(path, () -> body, decoder);
    }

    /**
     * @param body is asked anew for each try
     */
    <T> T postFresh(List<String> path, Supplier<ObjectNode> body, Function<JsonObject, T> decoder)
    {
        RestRequest request = request("POST", path, Map.of(), "");
        return decode(request, send(request, () -> request("POST", path, Map.of(), body.get().toString()), options()), decoder);
    }

    void post(List<String> path, ObjectNode body)
    {
        send(request("POST", path, Map.of(), body.toString()), options());
    }

    void delete(List<String> path)
    {
        send(request("DELETE", path, Map.of(), ""), options());
    }

    private Map<String, String> negotiate(Map<String, String> clientOptions)
    {
        RestRequest request = new RestRequest("GET", CONFIG_PATH, new TreeMap<>(Maps.filterKeys(clientOptions, "warehouse"::equals)), "");
        return call(request, clientOptions, json -> ImmutableMap.<String, String>builder()
                .putAll(json.textMap("defaults"))
                .putAll(clientOptions)
                .putAll(json.textMap("overrides"))
                .buildKeepingLast());
    }

    private RestRequest request(String method, List<String> path, Map<String, String> query, String body)
    {
        String encoded = Stream.concat(Stream.ofNullable(options().get("prefix")), path.stream()).map(RestRequest::encode).collect(joining("/", "/v1/", ""));
        return new RestRequest(method, encoded, new TreeMap<>(query), body);
    }

    private <T> T call(RestRequest request, Map<String, String> requestOptions, Function<JsonObject, T> decoder)
    {
        return decode(request, send(request, requestOptions), decoder);
    }

    private <T> T decode(RestRequest request, byte[] body, Function<JsonObject, T> decoder)
    {
        // The parser's message would quote the answer, which may hold credentials
        JsonObject json = parse(body)
                .orElseThrow(() -> error(PAIMON_CATALOG_ERROR, "%s answered with something other than JSON. Check catalog property 'uri'", describe(request)));
        try {
            return decoder.apply(json);
        }
        catch (IllegalArgumentException e) {
            throw error(PAIMON_CATALOG_ERROR, e, "%s gave an invalid answer: %s", describe(request), e.getMessage());
        }
    }

    private byte[] send(RestRequest request, Map<String, String> requestOptions)
    {
        return send(request, () -> request, requestOptions);
    }

    /**
     * @param tries gives the request to send on each try, which may differ from {@code request} in its body
     */
    private byte[] send(RestRequest request, Supplier<RestRequest> tries, Map<String, String> requestOptions)
    {
        boolean read = request.method().equals("GET");
        Set<Integer> repeated = read ? REPEATED_FOR_READ : REPEATED_FOR_CHANGE;
        AtomicBoolean maybeMade = new AtomicBoolean();
        RetryPolicy<HttpResponse<byte[]>> retries = RetryPolicy.<HttpResponse<byte[]>>builder()
                .handleResultIf(response -> response != null && repeated.contains(response.statusCode()))
                .handleIf(failure -> read ? failure instanceof IOException : wasNeverSent(failure))
                .withMaxRetries(maxRetries)
                .withDelayFn(attempts -> pause(attempts.getAttemptCount(), attempts.getLastResult()))
                .onRetry(retry -> {
                    if (!read && retry.getLastResult() != null && retry.getLastResult().statusCode() == HTTP_UNAVAILABLE) {
                        maybeMade.set(true);
                    }
                })
                .build();
        HttpResponse<byte[]> response;
        try {
            response = Failsafe.with(retries).get(() -> {
                RestRequest next = tries.get();
                return exchange(next, headers(next, requestOptions));
            });
        }
        catch (FailsafeException e) {
            Throwable cause = e.getCause();
            if (cause instanceof InterruptedException) {
                throw error(PAIMON_CATALOG_ERROR, cause, "%s was interrupted", describe(request));
            }
            String advice = wasNeverSent(cause) ? ". Check catalog property 'uri', and that the catalog is running" : "";
            TrinoException silence = error(PAIMON_CATALOG_ERROR, cause, "%s did not answer (%s)%s", describe(request), cause, advice);
            throw maybeMade.get() || !(read || wasNeverSent(cause)) ? mayHaveBeenMade(silence) : silence;
        }
        if (response.statusCode() / 100 != 2) {
            throw maybeMade.get() ? mayHaveBeenMade(refusal(request, response)) : refusal(request, response);
        }
        return response.body();
    }

    // The server's Retry-After, or else 100 ms, 200 ms, 400 ms and so on
    private static Duration pause(int attempts, @Nullable HttpResponse<?> last)
    {
        Optional<Long> seconds = Optional.ofNullable(last).flatMap(response -> response.headers().firstValue("Retry-After")).map(Longs::tryParse);
        long millis = seconds.map(TimeUnit.SECONDS::toMillis).orElse(FIRST_PAUSE_MILLIS << min(attempts - 1, 10));
        return Duration.ofMillis(Math.clamp(millis, 0, MAX_PAUSE_MILLIS));
    }

    private static TrinoException mayHaveBeenMade(TrinoException failure)
    {
        return new TrinoException(PAIMON_CATALOG_ERROR, failure.getRawMessage() + ". The change may have been made", failure);
    }

    private Map<String, String> headers(RestRequest request, Map<String, String> requestOptions)
    {
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        if (!request.body().isEmpty()) {
            headers.put("Content-Type", "application/json");
        }
        requestOptions.forEach((key, value) -> {
            if (key.startsWith(HEADER_PREFIX)) {
                headers.put(key.substring(HEADER_PREFIX.length()), value);
            }
        });
        headers.putAll(authenticator.headers(request));
        return headers;
    }

    private HttpResponse<byte[]> exchange(RestRequest request, Map<String, String> headers)
            throws IOException, InterruptedException
    {
        String query = request.query().isEmpty() ? "" : "?" + request.queryString(RestRequest::encode);
        HttpRequest.Builder builder = HttpRequest.newBuilder(URI.create(server + request.path() + query))
                .method(request.method(), request.body().isEmpty() ? HttpRequest.BodyPublishers.noBody() : HttpRequest.BodyPublishers.ofString(request.body()));
        headers.forEach((name, value) -> {
            try {
                builder.header(name, value);
            }
            catch (IllegalArgumentException _) {
                throw error(CONFIGURATION_INVALID, "Cannot send header '%s' to the REST catalog: its name or value is not allowed in HTTP", name);
            }
        });
        // A request's own time limit ends with the headers of the answer, and would let a stalled body hang
        Future<HttpResponse<byte[]>> response = http.sendAsync(builder.build(), HttpResponse.BodyHandlers.ofByteArray());
        try {
            return response.get(timeout.toMillis(), MILLISECONDS);
        }
        catch (TimeoutException e) {
            throw new IOException("rest.request-timeout has passed", e);
        }
        catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        }
        finally {
            response.cancel(true);
        }
    }

    private RestException refusal(RestRequest request, HttpResponse<byte[]> response)
    {
        Optional<JsonObject> body = parse(response.body());
        String reason = body.flatMap(json -> json.find("message")).map(JsonNode::asText).orElse("no reason given");
        // A server may quote the credentials that it rejects
        for (String value : Iterables.concat(response.request().headers().map().values())) {
            for (String word : Splitter.on(' ').split(value)) {
                reason = word.length() < MIN_SECRET_LENGTH || word.equals("Bearer") ? reason : reason.replace(word, "***");
            }
        }
        if (response.statusCode() == HTTP_UNAUTHORIZED) {
            reason += ". Check catalog property 'token', or the keys of DLF";
        }
        else if (response.statusCode() == HTTP_NOT_FOUND && request.path().equals(CONFIG_PATH)) {
            reason += ". Check catalog properties 'uri' and 'warehouse'";
        }
        return new RestException(
                response.statusCode(),
                body.flatMap(json -> json.find("resourceType")).map(JsonNode::asText).orElse(""),
                "%s failed with HTTP status %s: %s".formatted(describe(request), response.statusCode(), reason));
    }

    private String describe(RestRequest request)
    {
        return "REST catalog request %s %s%s".formatted(request.method(), server, request.path());
    }

    private static Optional<JsonObject> parse(byte[] body)
    {
        try {
            return Optional.of(JsonObject.parse(body));
        }
        catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    private static <T> Optional<T> unlessMissing(Supplier<T> call)
    {
        try {
            return Optional.of(call.get());
        }
        catch (RestException e) {
            if (e.status() == HTTP_NOT_FOUND) {
                return Optional.empty();
            }
            throw e;
        }
    }
}
