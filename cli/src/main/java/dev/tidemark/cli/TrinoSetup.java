package dev.tidemark.cli;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.net.InetAddresses;
import dev.tidemark.server.AccessRulesPlugin;
import dev.tidemark.server.PasswordFilePlugin;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;

import static io.airlift.configuration.ConfigurationLoader.loadPropertiesFrom;
import static java.util.stream.Collectors.joining;

/**
 * The command that starts Trino: its configuration folder, with the flags of {@code serve} put into Trino's own properties.
 * What differs from the folder is written to a private temporary one. Trino reads that only while it starts, so close this once it has.
 */
final class TrinoSetup
        implements Closeable
{
    private static final List<String> LOCATION_PROPERTIES = List.of(
            "paimon.register-table-procedure.enabled", "paimon.add-files-procedure.enabled", "paimon.table-location.enabled");

    private final Path home;
    private final Path etc;
    private final ServerOptions options;
    private final Map<String, String> config;
    private final Map<String, String> environment = new HashMap<>(Map.of("NO_COLOR", "1"));
    private final InetAddress address;
    private final int port;
    private final Path temporary;
    private Path catalogs;

    /**
     * @param home has the server and its plugins
     * @param port 0 for any free port
     */
    TrinoSetup(Path home, Path etc, ServerOptions options, int port)
            throws IOException
    {
        this.home = home;
        this.etc = etc.toAbsolutePath();
        this.options = options;
        Path file = this.etc.resolve("config.properties");
        if (!Files.isRegularFile(file)) {
            throw new IOException("%s has no config.properties".formatted(this.etc));
        }
        this.config = new HashMap<>(loadPropertiesFrom(file.toString()));
        this.address = options.address().orElseGet(InetAddress::getLoopbackAddress);
        this.port = LocalServer.checkPort(address, port);
        this.catalogs = this.etc.resolve("catalog");
        this.temporary = Files.createTempDirectory("tidemark-serve");
    }

    void useWarehouse(Path warehouse)
            throws IOException
    {
        if (Files.exists(warehouse) && !Files.isDirectory(warehouse)) {
            throw new IOException("The warehouse %s is not a folder".formatted(warehouse));
        }
        environment.put("TIDEMARK_WAREHOUSE", "file://" + Files.createDirectories(warehouse).toRealPath());
    }

    /**
     * Takes the file in place of {@code catalog/paimon.properties}.
     */
    void useCatalog(Path catalogFile)
            throws IOException
    {
        if (!Files.isRegularFile(catalogFile)) {
            throw new IOException("The catalog file %s does not exist".formatted(catalogFile));
        }
        // Links rather than copies, since catalog files hold secrets
        catalogs = Files.createDirectory(temporary.resolve("catalog"));
        try (DirectoryStream<Path> files = Files.newDirectoryStream(etc.resolve("catalog"), "*.properties")) {
            for (Path file : files) {
                Files.createSymbolicLink(catalogs.resolve(file.getFileName()), file);
            }
        }
        Path paimon = catalogs.resolve("paimon.properties");
        Files.deleteIfExists(paimon);
        Files.createSymbolicLink(paimon, catalogFile.toAbsolutePath());
    }

    /**
     * Where a client on this machine reaches the server.
     */
    URI uri()
    {
        return URI.create("%s://%s:%s".formatted(options.tls.isPresent() ? "https" : "http", InetAddresses.toUriString(ownAddress()), port));
    }

    ProcessBuilder command()
            throws IOException
    {
        // Trino calls itself over plain HTTP. With TLS that takes a port of its own, which refuses clients.
        int plainPort = options.tls.isPresent() ? LocalServer.checkPort(address, 0) : port;
        environment.put("TIDEMARK_PORT", String.valueOf(plainPort));
        if (options.address().isPresent()) {
            config.put("node.bind-ip", InetAddresses.toAddrString(address));
            config.put("node.internal-address", InetAddresses.toAddrString(ownAddress()));
            config.put("discovery.uri", "http://%s:%s".formatted(InetAddresses.toUriString(ownAddress()), plainPort));
            config.put("http-server.http.port", String.valueOf(plainPort));
        }
        options.tls.ifPresent(this::useTls);
        if (options.passwordFile.isPresent()) {
            requirePasswords(options.passwordFile.orElseThrow());
        }
        if (options.accessRules.isPresent()) {
            applyRules(options.accessRules.orElseThrow());
        }

        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + etc.resolve("jvm.config"),
                "-Dconfig=" + write("config.properties", config),
                "-Dlog.levels-file=" + etc.resolve("log.properties"),
                "-Dcatalog.config-dir=" + catalogs,
                "-Dplugin.dir=" + Stream.concat(Stream.of(home.resolve("plugins")), options.plugins.stream())
                        .map(folder -> folder.toAbsolutePath().toString())
                        .collect(joining(","))));
        catalogDefaults().forEach((name, value) -> command.add("-Dtidemark.catalog-default.%s=%s".formatted(name, value)));
        command.addAll(List.of("-cp", home.resolve("server") + "/*", "dev.tidemark.server.TrinoLauncher"));

        // Trino looks for its optional files, such as group-provider.properties, in ./etc
        ProcessBuilder builder = new ProcessBuilder(command).directory(etc.resolve("..").toFile()).redirectErrorStream(true);
        builder.environment().putAll(environment);
        return builder;
    }

    @Override
    public void close()
            throws IOException
    {
        MoreFiles.deleteRecursively(temporary, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    /**
     * What a Paimon catalog has unless its file says otherwise.
     */
    Map<String, Boolean> catalogDefaults()
    {
        Map<String, Boolean> defaults = new HashMap<>();
        // Whoever names a location reads the server's files, which a user on another machine must not
        boolean loopback = options.address()
                .or(() -> Optional.ofNullable(config.get("node.bind-ip")).filter(InetAddresses::isInetAddress).map(InetAddresses::forString))
                .filter(InetAddress::isLoopbackAddress)
                .isPresent();
        LOCATION_PROPERTIES.forEach(name -> defaults.put(name, loopback));
        // Trino would authorise "t$ro" and "t$branch_b" without regard to the rules for t
        options.accessRules.ifPresent(_ -> defaults.put("paimon.suffixed-tables.enabled", false));
        return defaults;
    }

    // Trino's automatic TLS for its own calls is not used, since clients would then be shown its certificate in place of this one
    private void useTls(Path pem)
    {
        config.put("http-server.authentication.allow-insecure-over-http", "false");
        config.put("http-server.https.enabled", "true");
        config.put("http-server.https.port", String.valueOf(port));
        config.put("http-server.https.keystore.path", variable("TIDEMARK_TLS_FILE", pem.toAbsolutePath().toString()));
        byte[] secret = new byte[64];
        new SecureRandom().nextBytes(secret);
        config.putIfAbsent("internal-communication.shared-secret", variable("TIDEMARK_SHARED_SECRET", Base64.getEncoder().encodeToString(secret)));
    }

    private void requirePasswords(Path file)
            throws IOException
    {
        Path authenticator = write("password-authenticator.properties", Map.of(
                "password-authenticator.name", PasswordFilePlugin.NAME,
                PasswordFilePlugin.FILE, variable("TIDEMARK_PASSWORD_FILE", file.toAbsolutePath().toString())));
        config.merge("http-server.authentication.type", "PASSWORD", TrinoSetup::withPasswords);
        config.merge("password-authenticator.config-files", authenticator.toString(), TrinoSetup::both);
    }

    private void applyRules(Path file)
            throws IOException
    {
        Path rules = write("access-control.properties", Map.of(
                "access-control.name", AccessRulesPlugin.NAME,
                "security.config-file", variable("TIDEMARK_ACCESS_RULES", file.toAbsolutePath().toString()),
                "security.refresh-period", "10s"));
        // Trino reads this one only if no other is named
        Path standard = etc.resolve("../etc/access-control.properties");
        if (Files.exists(standard)) {
            config.putIfAbsent("access-control.config-files", standard.toString());
        }
        config.merge("access-control.config-files", rules.toString(), TrinoSetup::both);
    }

    // The configuration's own ways to log in stay, except for the one that takes any name
    private static String withPasswords(String configured, String passwords)
    {
        return Stream.concat(Stream.of(configured.split(",")).map(String::strip).filter(type -> !type.matches("(?i)insecure|password|")), Stream.of(passwords))
                .collect(joining(","));
    }

    private static String both(String first, String second)
    {
        return first + "," + second;
    }

    private InetAddress ownAddress()
    {
        return address.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address;
    }

    /**
     * A reference to the value, which keeps a secret out of the files and a path from being read as a reference itself.
     */
    private String variable(String name, String value)
    {
        environment.put(name, value);
        return "${ENV:%s}".formatted(name);
    }

    private Path write(String name, Map<String, String> values)
            throws IOException
    {
        Properties properties = new Properties();
        properties.putAll(values);
        Path file = temporary.resolve(name);
        try (OutputStream output = Files.newOutputStream(file)) {
            properties.store(output, null);
        }
        return file;
    }
}
