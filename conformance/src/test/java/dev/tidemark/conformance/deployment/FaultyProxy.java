package dev.tidemark.conformance.deployment;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableMap;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

import static java.lang.Math.max;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Locale.ENGLISH;

/**
 * Stands between a client and an HTTP server on loopback, records each request, and lets a test decide its fate.
 * Requests pass byte for byte, so their signatures hold.
 */
final class FaultyProxy
        implements Closeable
{
    /**
     * The answer that is none: the connection closes.
     */
    static final byte[] NO_REPLY = {};

    private final ServerSocket socket = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final int serverPort;
    private final List<Request> requests = new CopyOnWriteArrayList<>();
    private volatile Handler handler = this::forward;

    FaultyProxy(int serverPort)
            throws IOException
    {
        this.serverPort = serverPort;
        Thread.ofPlatform().daemon().start(this::accept);
    }

    static byte[] reply(int status, String body)
    {
        return "HTTP/1.1 %s Reply\r\nContent-Length: %s\r\nConnection: close\r\n\r\n%s".formatted(status, body.length(), body).getBytes(ISO_8859_1);
    }

    String uri()
    {
        return "http://127.0.0.1:" + socket.getLocalPort();
    }

    void handleWith(Handler newHandler)
    {
        handler = newHandler;
    }

    /**
     * Gives the next few requests whose first line matches to the fault, and forwards all others.
     *
     * @return how many are still to come
     */
    AtomicInteger fail(int times, String pattern, Handler fault)
    {
        AtomicInteger remaining = new AtomicInteger(times);
        handleWith(request ->
                request.line().matches(pattern) && remaining.getAndUpdate(count -> max(count - 1, 0)) > 0 ? fault.handle(request) : forward(request));
        return remaining;
    }

    /**
     * The requests since the last call.
     */
    List<Request> takeRequests()
    {
        List<Request> taken = List.copyOf(requests);
        requests.clear();
        return taken;
    }

    byte[] forward(Request request)
            throws IOException
    {
        try (Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            Map<String, String> headers = request.with("connection", "close").headers();
            String head = request.line() + " HTTP/1.1\r\n" + Joiner.on("\r\n").withKeyValueSeparator(": ").join(headers) + "\r\n\r\n";
            server.getOutputStream().write(head.getBytes(ISO_8859_1));
            server.getOutputStream().write(request.body());
            InputStream input = new BufferedInputStream(server.getInputStream());
            String status = readLine(input);
            Map<String, String> replyHeaders = readHeaders(input);
            replyHeaders.put("connection", "close");
            String length = request.line().startsWith("HEAD ") ? "0" : replyHeaders.get("content-length");
            ByteArrayOutputStream reply = new ByteArrayOutputStream();
            reply.write((status + "\r\n" + Joiner.on("\r\n").withKeyValueSeparator(": ").join(replyHeaders) + "\r\n\r\n").getBytes(ISO_8859_1));
            reply.write(length == null ? input.readAllBytes() : input.readNBytes(Integer.parseInt(length)));
            return reply.toByteArray();
        }
    }

    byte[] loseReply(Request request)
            throws IOException
    {
        forward(request);
        return NO_REPLY;
    }

    @Override
    public void close()
            throws IOException
    {
        socket.close();
    }

    private void accept()
    {
        try {
            while (true) {
                Socket client = socket.accept();
                Thread.ofPlatform().daemon().start(() -> serve(client));
            }
        }
        catch (IOException _) {
            // The proxy is closed
        }
    }

    private void serve(Socket client)
    {
        try (client) {
            InputStream input = new BufferedInputStream(client.getInputStream());
            String line = readLine(input).replaceFirst(" HTTP/1.1$", "");
            Map<String, String> headers = readHeaders(input);
            if (headers.remove("expect") != null) {
                client.getOutputStream().write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
            }
            Request request = new Request(line, headers, input.readNBytes(Integer.parseInt(headers.getOrDefault("content-length", "0"))));
            requests.add(request);
            client.getOutputStream().write(handler.handle(request));
        }
        catch (IOException | InterruptedException _) {
            // The client sees a closed connection
        }
    }

    private static Map<String, String> readHeaders(InputStream input)
            throws IOException
    {
        Map<String, String> headers = new LinkedHashMap<>();
        for (String line = readLine(input); !line.isEmpty(); line = readLine(input)) {
            headers.put(line.substring(0, line.indexOf(':')).toLowerCase(ENGLISH), line.substring(line.indexOf(':') + 1).strip());
        }
        return headers;
    }

    private static String readLine(InputStream input)
            throws IOException
    {
        StringBuilder line = new StringBuilder();
        for (int next = input.read(); next != '\n'; next = input.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    /**
     * @param line the method and the target, such as {@code GET /lake/file}
     * @param headers by lower-case name
     */
    record Request(String line, Map<String, String> headers, byte[] body)
    {
        Request with(String header, String value)
        {
            return new Request(line, ImmutableMap.<String, String>builder().putAll(headers).put(header, value).buildKeepingLast(), body);
        }
    }

    interface Handler
    {
        byte[] handle(Request request)
                throws IOException, InterruptedException;
    }
}
