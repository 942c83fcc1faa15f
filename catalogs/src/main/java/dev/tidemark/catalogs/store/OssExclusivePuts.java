package dev.tidemark.catalogs.store;

import io.trino.filesystem.FileMayHaveAlreadyExistedException;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileAlreadyExistsException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static dev.tidemark.format.Errors.unsupported;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.util.Objects.requireNonNullElse;
import static java.util.UUID.randomUUID;

/**
 * Create-if-absent on OSS, which rejects {@code If-None-Match} and has {@code x-oss-forbid-overwrite} instead. A bucket that
 * has ever had versioning ignores that header without a word, so each bucket is tried once before a commit relies on it.
 */
final class OssExclusivePuts
        implements AutoCloseable
{
    private final S3Client client;
    private final Set<String> provenBuckets = ConcurrentHashMap.newKeySet();

    OssExclusivePuts(URI endpoint, String region)
    {
        client = S3Client.builder()
                .httpClientBuilder(ApacheHttpClient.builder())
                .endpointOverride(endpoint)
                .region(Region.of(region))
                .credentialsProvider(AnonymousCredentialsProvider.create())
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
                .build();
    }

    void create(Location location, byte[] data, AwsCredentials credentials, TrinoFileSystem fileSystem)
            throws IOException
    {
        String bucket = location.host().orElseThrow();
        if (!provenBuckets.contains(bucket)) {
            prove(location.sibling("." + randomUUID() + ".tmp"), credentials, fileSystem);
            provenBuckets.add(bucket);
        }
        put(location, data, credentials);
    }

    @Override
    public void close()
    {
        client.close();
    }

    private void prove(Location trial, AwsCredentials credentials, TrinoFileSystem fileSystem)
            throws IOException
    {
        fileSystem.newOutputFile(trial).createOrOverwrite(new byte[1]);
        try {
            put(trial, new byte[1], credentials);
        }
        catch (FileAlreadyExistsException | FileMayHaveAlreadyExistedException _) {
            return;
        }
        finally {
            fileSystem.deleteFile(trial);
        }
        throw unsupported("Cannot commit to bucket '%s': it ignores x-oss-forbid-overwrite, as a bucket with versioning does. "
                + "Use a bucket without versioning, or a REST catalog and neither tags nor history_retention", trial.host().orElseThrow());
    }

    private void put(Location location, byte[] data, AwsCredentials credentials)
            throws IOException
    {
        PutObjectRequest request = PutObjectRequest.builder()
                .bucket(location.host().orElseThrow())
                .key(location.path())
                .overrideConfiguration(override -> override
                        .putHeader("x-oss-forbid-overwrite", "true")
                        .credentialsProvider(StaticCredentialsProvider.create(credentials)))
                .build();
        try {
            client.putObject(request, RequestBody.fromBytes(data));
        }
        catch (SdkException e) {
            if (!(e instanceof S3Exception refusal && refusal.statusCode() == HTTP_CONFLICT
                    && "FileAlreadyExists".equals(refusal.awsErrorDetails().errorCode()))) {
                throw new IOException("Put failed for %s: %s".formatted(location, e.getMessage()), e);
            }
            if (requireNonNullElse(e.numAttempts(), 1) > 1) {
                throw new FileMayHaveAlreadyExistedException("An earlier attempt may have created " + location, e);
            }
            throw new FileAlreadyExistsException(location.toString());
        }
    }
}
