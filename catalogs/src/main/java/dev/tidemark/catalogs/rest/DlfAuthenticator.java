package dev.tidemark.catalogs.rest;

import com.google.common.base.Joiner;
import com.google.common.hash.Hashing;
import dev.tidemark.catalogs.rest.DlfConfig.SigningAlgorithm;

import java.net.URI;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.CONFIGURATION_INVALID;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.ZoneOffset.UTC;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;
import static java.util.UUID.randomUUID;
import static java.util.stream.Collectors.joining;

/**
 * Signs requests for Data Lake Formation: with its own scheme on a VPC endpoint, with Alibaba Cloud's on a public one.
 */
final class DlfAuthenticator
        implements Authenticator
{
    private static final String JSON = "application/json";
    private static final String ALGORITHM = "DLF4-HMAC-SHA256";
    private static final String UNSIGNED_PAYLOAD = "UNSIGNED-PAYLOAD";
    private static final Pattern REGION = Pattern.compile("(?:pre-)?([a-z]+-[a-z]+(?:-\\d+)?)");
    private static final DateTimeFormatter COMPACT_TIME = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'", ENGLISH).withZone(UTC);
    private static final DateTimeFormatter HTTP_TIME = DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", ENGLISH).withZone(UTC);

    private final DlfKeys keys;
    // Empty for Alibaba Cloud's scheme, which signs no region
    private final Optional<String> region;

    DlfAuthenticator(DlfConfig config, URI uri, DlfKeys keys)
    {
        this.keys = requireNonNull(keys, "keys is null");
        String host = uri.getHost().toLowerCase(ENGLISH);
        region = switch (config.getSigningAlgorithm().orElse(host.contains("dlfnext") ? SigningAlgorithm.OPENAPI : SigningAlgorithm.DEFAULT)) {
            case OPENAPI -> Optional.empty();
            case DEFAULT -> Optional.of(config.getRegion()
                    .or(() -> REGION.matcher(host).results().map(match -> match.group(1)).findFirst())
                    .orElseThrow(() -> error(CONFIGURATION_INVALID, "Set catalog property 'dlf.region': 'uri' does not show the region")));
        };
    }

    @Override
    public Map<String, String> headers(RestRequest request)
    {
        DlfKeys.Key key = keys.get();
        SortedMap<String, String> headers = new TreeMap<>();
        if (!request.body().isEmpty()) {
            headers.put("content-type", JSON);
            headers.put("content-md5", contentMd5(request.body()));
        }
        String authorization = region.isPresent() ? signForDlf(request, key, region.orElseThrow(), headers) : signForOpenApi(request, key, headers);
        headers.put("authorization", authorization);
        return headers;
    }

    private static String signForDlf(RestRequest request, DlfKeys.Key key, String region, SortedMap<String, String> headers)
    {
        String time = COMPACT_TIME.format(Instant.now());
        headers.put("x-dlf-date", time);
        headers.put("x-dlf-version", "v1");
        headers.put("x-dlf-content-sha256", UNSIGNED_PAYLOAD);
        key.securityToken().ifPresent(token -> headers.put("x-dlf-security-token", token));

        String canonical = String.join("\n", request.method(), request.path(), request.queryString(RestRequest::encode), lines(headers), UNSIGNED_PAYLOAD);
        List<String> scope = List.of(time.substring(0, time.indexOf('T')), region, "DlfNext", "aliyun_v4_request");
        byte[] signingKey = ("aliyun_v4" + key.secret()).getBytes(UTF_8);
        for (String part : scope) {
            signingKey = Hashing.hmacSha256(signingKey).hashString(part, UTF_8).asBytes();
        }
        String signed = String.join("\n", ALGORITHM, time, String.join("/", scope), Hashing.sha256().hashString(canonical, UTF_8).toString());
        return "%s Credential=%s/%s,Signature=%s"
                .formatted(ALGORITHM, key.id(), String.join("/", scope), Hashing.hmacSha256(signingKey).hashString(signed, UTF_8));
    }

    private static String signForOpenApi(RestRequest request, DlfKeys.Key key, SortedMap<String, String> headers)
    {
        headers.put("accept", JSON);
        headers.put("date", HTTP_TIME.format(Instant.now()));
        headers.put("x-acs-signature-method", "HMAC-SHA1");
        headers.put("x-acs-signature-nonce", randomUUID().toString());
        headers.put("x-acs-signature-version", "1.0");
        headers.put("x-acs-version", "2026-01-18");
        key.securityToken().ifPresent(token -> headers.put("x-acs-security-token", token));

        String standard = Stream.of("accept", "content-md5", "content-type", "date").map(name -> headers.getOrDefault(name, "")).collect(joining("\n"));
        String resource = URLDecoder.decode(request.path(), UTF_8) + (request.query().isEmpty() ? "" : "?" + request.queryString(UnaryOperator.identity()));
        String signed = String.join("\n", request.method(), standard, lines(headers.tailMap("x-acs-")), resource);
        return "acs %s:%s"
                .formatted(key.id(), Base64.getEncoder().encodeToString(Hashing.hmacSha1(key.secret().getBytes(UTF_8)).hashString(signed, UTF_8).asBytes()));
    }

    private static String lines(Map<String, String> headers)
    {
        return Joiner.on('\n').withKeyValueSeparator(':').join(headers);
    }

    @SuppressWarnings("deprecation") // The protocol asks for MD5
    private static String contentMd5(String body)
    {
        return Base64.getEncoder().encodeToString(Hashing.md5().hashString(body, UTF_8).asBytes());
    }
}
