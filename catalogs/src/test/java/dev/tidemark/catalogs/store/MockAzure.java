package dev.tidemark.catalogs.store;

import com.azure.core.http.HttpClient;
import com.azure.core.http.netty.NettyAsyncHttpClientBuilder;
import com.azure.core.util.Configuration;
import com.azure.core.util.TracingOptions;
import com.google.common.collect.Maps;
import com.google.common.primitives.Bytes;
import io.airlift.units.DataSize;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.azure.AzureAuthAccessKey;
import io.trino.filesystem.azure.AzureFileSystem;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

import static com.google.common.util.concurrent.MoreExecutors.newDirectExecutorService;
import static io.airlift.units.DataSize.Unit.KILOBYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The Blob service of Azure, for an account without a hierarchical namespace.
 */
final class MockAzure
        extends MockStore
{
    private static final String CONTAINER = "/lake";
    private static final String MODIFIED = "Thu, 01 Jan 2026 00:00:00 GMT";

    private final Map<String, byte[]> blocks = new HashMap<>();
    private final boolean multipart;

    /**
     * @param multipart the client's {@code azure.multipart-write-enabled}
     */
    MockAzure(boolean multipart)
            throws IOException
    {
        this.multipart = multipart;
    }

    static Reply error(int status, String code)
    {
        return new Reply(
                status, Map.of("x-ms-error-code", code, "Content-Type", "application/xml"), "<Error><Code>%s</Code></Error>".formatted(code).getBytes(UTF_8));
    }

    @Override
    TrinoFileSystem client()
    {
        // Trino has no setting for the scheme or the port, so each request is turned to the mock before it is sent
        HttpClient network = new NettyAsyncHttpClientBuilder().configuration(Configuration.NONE).build();
        HttpClient loopback = request -> network.send(request.copy().setUrl(uri() + request.getUrl().getFile()));
        DataSize block = DataSize.of(64, KILOBYTE);
        return new AzureFileSystem(
                loopback,
                (_, next) -> next.process(),
                newDirectExecutorService(),
                new TracingOptions().setEnabled(false),
                new AzureAuthAccessKey("a2V5"),
                "invalid",
                block,
                block,
                1,
                block,
                multipart);
    }

    @Override
    synchronized Reply answer(Request request)
    {
        if (request.parameter("action").isPresent()) {
            return error(400, "HierarchicalNamespaceNotEnabled");
        }
        if (request.parameter("restype").isPresent()) {
            return request.parameter("comp").isPresent() ? list(request) : new Reply(200, Map.of("Last-Modified", MODIFIED), new byte[0]);
        }
        String name = request.target().getPath().substring(CONTAINER.length() + 1);
        if (request.method().equals("PUT")) {
            return upload(request, name);
        }
        StoredObject object = objects.get(name);
        if (object == null) {
            return error(404, "BlobNotFound");
        }
        String wanted = request.headers().getFirst("If-Match");
        if (wanted != null && !wanted.replace("\"", "").equals(String.valueOf(object.version()))) {
            return error(412, "ConditionNotMet");
        }
        return switch (request.method()) {
            case "DELETE" -> {
                objects.remove(name);
                yield new Reply(202, Map.of(), new byte[0]);
            }
            case "HEAD" -> new Reply(200, Map.of("Content-Length", String.valueOf(object.content().length), "Last-Modified", MODIFIED), new byte[0]);
            default -> range(object.content(), request.headers().getFirst("x-ms-range"), headers(object));
        };
    }

    private Reply upload(Request request, String name)
    {
        if (request.parameter("blockid").isPresent()) {
            blocks.put(request.parameter("blockid").orElseThrow(), request.body());
            return new Reply(201, Map.of(), new byte[0]);
        }
        if (request.headers().containsKey("If-None-Match") && objects.containsKey(name)) {
            return error(409, "BlobAlreadyExists");
        }
        byte[] content = request.body();
        if (request.parameter("comp").isPresent()) {
            content = Bytes.concat(Pattern.compile("<Latest>(.*?)</Latest>").matcher(new String(content, UTF_8)).results().map(id -> blocks.get(id.group(1)))
                    .toArray(byte[][]::new));
        }
        return new Reply(201, headers(put(name, content)), new byte[0]);
    }

    private Reply list(Request request)
    {
        String prefix = request.parameter("prefix").orElse("");
        String blob = "<Blob><Name>%s</Name><Properties><Last-Modified>%s</Last-Modified><Content-Length>%s</Content-Length></Properties></Blob>";
        Set<String> entries = new TreeSet<>();
        Maps.filterKeys(objects, name -> name.startsWith(prefix)).forEach((name, object) -> {
            int slash = request.parameter("delimiter").isPresent() ? name.indexOf('/', prefix.length()) : -1;
            entries.add(
                    slash < 0 ? blob.formatted(name, MODIFIED, object.content().length) : "<BlobPrefix><Name>%s</Name></BlobPrefix>"
                                                                                          .formatted(name.substring(0, slash + 1)));
        });
        String body = "<EnumerationResults><Blobs>%s</Blobs><NextMarker/></EnumerationResults>".formatted(String.join("", entries));
        return new Reply(200, Map.of("Content-Type", "application/xml"), body.getBytes(UTF_8));
    }

    private static Map<String, String> headers(StoredObject object)
    {
        return Map.of("ETag", "\"" + object.version() + "\"", "Last-Modified", MODIFIED, "x-ms-blob-type", "BlockBlob");
    }
}
