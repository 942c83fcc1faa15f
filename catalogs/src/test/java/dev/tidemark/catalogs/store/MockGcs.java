package dev.tidemark.catalogs.store;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.cloud.NoCredentials;
import com.google.common.base.Splitter;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import dev.tidemark.format.io.JsonObject;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.gcs.GcsFileSystemConfig;
import io.trino.filesystem.gcs.GcsFileSystemFactory;
import io.trino.filesystem.gcs.GcsStorageFactory;
import io.trino.spi.security.ConnectorIdentity;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The JSON API of Google Cloud Storage, for a bucket without versioning: a generation that has been replaced is gone, and an
 * object name takes one write a second.
 */
public final class MockGcs
        extends MockStore
{
    private static final String OBJECTS = "/storage/v1/b/lake/o";

    private final Map<String, Instant> lastWrites = new ConcurrentHashMap<>();
    private final List<String> throttled = new CopyOnWriteArrayList<>();
    private final Multiset<String> writes = ConcurrentHashMultiset.create();
    private Optional<String> fatalWrite = Optional.empty();
    private boolean dead;

    public MockGcs()
            throws IOException
    {}

    static Reply error(int status)
    {
        return json(status, JsonObject.newNode().set("error", JsonObject.newNode().put("code", status).put("message", "the mock says no")));
    }

    /**
     * The names that were written twice within a second, which was answered with 429.
     */
    public List<String> throttled()
    {
        return throttled;
    }

    public int writesOf(String name)
    {
        return writes.count(name);
    }

    /**
     * Refuses every request after the next write of an object whose name holds this text, which to the store is the death of the client.
     */
    public synchronized void dieAfterWriteOf(String part)
    {
        fatalWrite = Optional.of(part);
    }

    public synchronized void revive()
    {
        fatalWrite = Optional.empty();
        dead = false;
    }

    @Override
    TrinoFileSystem client()
    {
        GcsFileSystemConfig config = new GcsFileSystemConfig().setEndpoint(Optional.of(uri())).setProjectId("plant");
        GcsStorageFactory clients = new GcsStorageFactory(config, (options, _) -> options.setCredentials(NoCredentials.getInstance()));
        return new GcsFileSystemFactory(config, clients).create(ConnectorIdentity.ofUser("test"));
    }

    @Override
    synchronized Reply answer(Request request)
    {
        if (dead) {
            return error(403);
        }
        String path = request.target().getPath();
        if (path.startsWith("/upload/")) {
            return upload(request);
        }
        if (path.startsWith("/batch/")) {
            return refuseEachPart(request);
        }
        if (path.equals(OBJECTS)) {
            return list(request);
        }
        String name = path.substring(path.indexOf(OBJECTS) + OBJECTS.length() + 1);
        StoredObject object = objects.get(name);
        if (object == null || request.parameter("generation").filter(wanted -> Long.parseLong(wanted) != object.version()).isPresent()) {
            return error(404);
        }
        if (request.method().equals("DELETE")) {
            if (isThrottled(name)) {
                return error(429);
            }
            objects.remove(name);
            return new Reply(204, Map.of(), new byte[0]);
        }
        if (path.startsWith("/download/")) {
            return range(object.content(), request.headers().getFirst("Range"), Map.of("x-goog-generation", String.valueOf(object.version())));
        }
        return json(200, metadata(name, object));
    }

    // A batch succeeds as a whole even if all its parts fail, as they may under load
    private static Reply refuseEachPart(Request request)
    {
        String error = new String(error(503).body(), UTF_8);
        String part = "--part\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 503 Busy\r\nContent-Type: application/json\r\nContent-Length: %s\r\n\r\n%s\r\n"
                .formatted(error.length(), error);
        long parts = new String(request.body(), UTF_8).lines().filter(line -> line.startsWith("DELETE ")).count();
        return new Reply(200, Map.of("Content-Type", "multipart/mixed; boundary=part"), (part.repeat((int) parts) + "--part--\r\n").getBytes(UTF_8));
    }

    private Reply upload(Request request)
    {
        String body = new String(request.body(), ISO_8859_1);
        if (request.parameter("uploadType").orElseThrow().equals("multipart")) {
            // The parts are the object's metadata and its content, each after its headers
            List<String> parts = Splitter.on("\r\n" + body.substring(0, body.indexOf("\r\n"))).splitToStream(body).limit(2)
                    .map(part -> part.substring(part.indexOf("\r\n\r\n") + 4)).toList();
            return store(request, JsonObject.parse(parts.getFirst().getBytes(ISO_8859_1)).text("name"), parts.getLast().getBytes(ISO_8859_1));
        }
        // A resumable upload, of one chunk
        if (request.method().equals("POST")) {
            return new Reply(200, Map.of("Location", uri() + request.target() + "&upload_id=1"), new byte[0]);
        }
        return store(request, request.parameter("name").orElseThrow(), request.body());
    }

    private Reply store(Request request, String name, byte[] content)
    {
        if (request.parameter("ifGenerationMatch").isPresent() && objects.containsKey(name)) {
            return error(412);
        }
        return isThrottled(name) ? error(429) : json(200, metadata(name, put(name, content)));
    }

    private boolean isThrottled(String name)
    {
        if (lastWrites.getOrDefault(name, Instant.EPOCH).plusSeconds(1).isAfter(Instant.now())) {
            throttled.add(name);
            return true;
        }
        lastWrites.put(name, Instant.now());
        writes.add(name);
        dead = fatalWrite.filter(name::contains).isPresent();
        return false;
    }

    private Reply list(Request request)
    {
        String prefix = request.parameter("prefix").orElse("");
        PathMatcher glob = FileSystems.getDefault().getPathMatcher("glob:" + request.parameter("matchGlob").orElse("**").replaceFirst("/$", ""));
        ObjectNode page = JsonObject.newNode();
        ArrayNode items = page.putArray("items");
        Set<String> folders = new TreeSet<>();
        Maps.filterKeys(objects, name -> name.startsWith(prefix)).forEach((name, object) -> {
            int slash = name.indexOf('/', prefix.length());
            if (request.parameter("delimiter").isEmpty()) {
                items.add(metadata(name, object));
            }
            else if (slash >= 0 && glob.matches(Path.of(name.substring(0, slash)))) {
                folders.add(name.substring(0, slash + 1));
            }
        });
        folders.forEach(page.putArray("prefixes")::add);
        return json(200, page);
    }

    private static ObjectNode metadata(String name, StoredObject object)
    {
        return JsonObject.newNode()
                .put("bucket", "lake")
                .put("name", name)
                .put("generation", String.valueOf(object.version()))
                .put("size", String.valueOf(object.content().length))
                .put("updated", "2026-01-01T00:00:00.000Z");
    }

    private static Reply json(int status, ObjectNode body)
    {
        return new Reply(status, Map.of("Content-Type", "application/json; charset=UTF-8"), JsonObject.toBytes(body));
    }
}
