package dev.tidemark.catalogs.store;

import com.google.inject.Inject;
import io.opentelemetry.api.OpenTelemetry;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.filesystem.s3.S3FileSystemConfig;
import io.trino.filesystem.s3.S3FileSystemFactory;
import io.trino.filesystem.s3.S3FileSystemStats;
import io.trino.spi.TrinoException;
import io.trino.spi.security.ConnectorIdentity;
import jakarta.annotation.PreDestroy;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;

import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

import static dev.tidemark.format.Errors.error;
import static io.trino.filesystem.s3.S3FileSystemConstants.EXTRA_CREDENTIALS_ACCESS_KEY_PROPERTY;
import static io.trino.filesystem.s3.S3FileSystemConstants.EXTRA_CREDENTIALS_SECRET_KEY_PROPERTY;
import static io.trino.filesystem.s3.S3FileSystemConstants.EXTRA_CREDENTIALS_SESSION_TOKEN_PROPERTY;
import static io.trino.spi.StandardErrorCode.CONFIGURATION_INVALID;
import static java.util.Objects.requireNonNull;

/**
 * Reaches OSS through its S3 interface, with the catalog file's endpoint and keys or those that a catalog has vended.
 */
final class OssFileSystemFactory
        implements TrinoFileSystemFactory
{
    // Trino refuses extra credentials with this prefix from its clients
    static final String EXTRA_CREDENTIALS_ENDPOINT = "internal$oss_endpoint";

    private static final Pattern REGION = Pattern.compile("oss-([a-z]+-[a-z]+(?:-\\d+)?)(?:-internal)?\\.aliyuncs\\.com");

    private final OssConfig config;
    private final OpenTelemetry openTelemetry;
    private final Map<String, Endpoint> endpoints = new ConcurrentHashMap<>();

    @Inject
    OssFileSystemFactory(OssConfig config, OpenTelemetry openTelemetry)
    {
        this.config = requireNonNull(config, "config is null");
        this.openTelemetry = requireNonNull(openTelemetry, "openTelemetry is null");
    }

    @Override
    public TrinoFileSystem create(ConnectorIdentity identity)
    {
        Map<String, String> vended = identity.getExtraCredentials();
        String address = Optional.ofNullable(vended.get(EXTRA_CREDENTIALS_ENDPOINT)).or(config::getEndpoint).orElseThrow(() -> unset("fs.oss.endpoint"));
        AwsCredentials credentials = credentials(vended);
        Endpoint endpoint = endpoints.computeIfAbsent(StoreKeys.endpoint(address), this::connect);

        Map<String, String> session = new HashMap<>();
        if (credentials instanceof AwsSessionCredentials temporary) {
            session.put(EXTRA_CREDENTIALS_ACCESS_KEY_PROPERTY, temporary.accessKeyId());
            session.put(EXTRA_CREDENTIALS_SECRET_KEY_PROPERTY, temporary.secretAccessKey());
            session.put(EXTRA_CREDENTIALS_SESSION_TOKEN_PROPERTY, temporary.sessionToken());
        }
        TrinoFileSystem s3 = endpoint.fileSystems().create(ConnectorIdentity.forUser(identity.getUser()).withExtraCredentials(session).build());
        return new OssFileSystem(s3, endpoint.exclusivePuts(), credentials);
    }

    @PreDestroy
    public void close()
    {
        for (Endpoint endpoint : endpoints.values()) {
            endpoint.fileSystems().destroy();
            endpoint.exclusivePuts().close();
        }
    }

    private AwsCredentials credentials(Map<String, String> vended)
    {
        if (vended.containsKey(EXTRA_CREDENTIALS_ACCESS_KEY_PROPERTY)) {
            return AwsSessionCredentials.create(
                    vended.get(EXTRA_CREDENTIALS_ACCESS_KEY_PROPERTY),
                    vended.get(EXTRA_CREDENTIALS_SECRET_KEY_PROPERTY),
                    vended.get(EXTRA_CREDENTIALS_SESSION_TOKEN_PROPERTY));
        }
        String id = config.getAccessKeyId().orElseThrow(() -> unset("fs.oss.accessKeyId"));
        String secret = config.getAccessKeySecret().orElseThrow();
        return config.getSecurityToken()
                .<AwsCredentials>map(token -> AwsSessionCredentials.create(id, secret, token))
                .orElseGet(() -> AwsBasicCredentials.create(id, secret));
    }

    private Endpoint connect(String address)
    {
        String region = config.getRegion()
                .or(() -> REGION.matcher(address).results().map(match -> match.group(1)).findFirst())
                .orElse("us-east-1");
        S3FileSystemConfig s3 = new S3FileSystemConfig()
                .setEndpoint(address)
                .setRegion(region)
                .setAwsAccessKey(config.getAccessKeyId().orElse(null))
                .setAwsSecretKey(config.getAccessKeySecret().orElse(null));
        return new Endpoint(new S3FileSystemFactory(openTelemetry, s3, new S3FileSystemStats()), new OssExclusivePuts(URI.create(address), region));
    }

    private static TrinoException unset(String key)
    {
        return error(CONFIGURATION_INVALID, "Cannot reach OSS: set catalog property '%s'", key);
    }

    private record Endpoint(S3FileSystemFactory fileSystems, OssExclusivePuts exclusivePuts) {}
}
