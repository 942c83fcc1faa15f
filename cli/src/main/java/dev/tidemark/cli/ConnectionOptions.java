package dev.tidemark.cli;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import io.airlift.security.pem.PemReader;
import io.trino.jdbc.TrinoConnection;
import picocli.CommandLine.Option;

import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static dev.tidemark.ingest.Setting.invalid;

/**
 * Which server {@code sql} talks to, as whom, and in what session.
 */
final class ConnectionOptions
{
    private static final Pattern SERVER = Pattern.compile("(?i)(?:(https?)://)?(\\[[0-9a-f:.]+]|[a-z0-9._-]+)(?::(\\d{1,5}))?/?");
    private static final int CONNECT_TIMEOUT_MILLIS = 10_000;

    @Option(names = "--server", paramLabel = "URL", description = "The server, as https://HOST[:PORT] or http://HOST[:PORT]. Default: 127.0.0.1.")
    String server = "127.0.0.1";

    @Option(names = "--port", paramLabel = "N", description = "The server's port. Default: " + LocalServer.DEFAULT_PORT + ", or "
            + LocalServer.DEFAULT_TLS_PORT + " with TLS.")
    Optional<Integer> port = Optional.empty();

    @Option(names = "--certificate", paramLabel = "PEM", description = "Use TLS, and trust this certificate: the server's own, or its issuer's.")
    Optional<Path> certificate = Optional.empty();

    @Option(names = "--user", paramLabel = "NAME", description = "Default: your name on this machine.")
    String user = System.getProperty("user.name");

    @Option(names = "--password", description = "Ask for the password, unless the environment variable " + Passwords.VARIABLE + " has it.")
    boolean askPassword;

    @Option(names = "--schema", paramLabel = "DB", description = "The schema of tables that name none.")
    Optional<String> schema = Optional.empty();

    @Option(names = "--session", paramLabel = "NAME=VALUE", description = "A session property, such as paimon.as_of_tag=month-end. Repeat it for more.")
    Map<String, String> session = new LinkedHashMap<>();

    @Option(names = "--as-of", paramLabel = "TIME", description = "Read every Paimon table as it was then, such as 2026-03-01T14:00+01:00. "
            + "Without an offset, the time is in this machine's zone.")
    Optional<String> asOf = Optional.empty();

    Connection connect()
            throws IOException, SQLException
    {
        // An unset shell variable would otherwise give today's rows
        if (asOf.filter(String::isBlank).isPresent()) {
            throw invalid("--as-of is empty. Give a time such as 2026-03-01T14:00+01:00");
        }
        Matcher url = SERVER.matcher(server);
        if (!url.matches()) {
            // The text is not repeated, since it may hold a password
            throw invalid("--server must be https://HOST[:PORT] or http://HOST[:PORT], with no user, path or query");
        }
        boolean tls = url.group(1) == null ? certificate.isPresent() : url.group(1).equalsIgnoreCase("https");
        if (!tls && (askPassword || certificate.isPresent())) {
            throw invalid(
                    "%s needs TLS. Give --server https://HOST, with --certificate PEM if the server's is self-signed",
                    askPassword ? "--password" : "--certificate");
        }
        HostAndPort address = address(url.group(2), Optional.ofNullable(url.group(3)).map(Integer::valueOf), tls);
        checkListening(address);

        Connection connection = DriverManager.getConnection("jdbc:trino://%s/paimon".formatted(address), properties(tls));
        try {
            checkLogin(connection, address, tls);
            startSession(connection.unwrap(TrinoConnection.class));
            return connection;
        }
        catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private HostAndPort address(String host, Optional<Integer> urlPort, boolean tls)
    {
        if (urlPort.isPresent() && port.isPresent() && !urlPort.equals(port)) {
            throw invalid("--server and --port name different ports. Give one");
        }
        int number = urlPort.or(() -> port).orElse(tls ? LocalServer.DEFAULT_TLS_PORT : LocalServer.DEFAULT_PORT);
        if (number < 1 || number > 65535) {
            throw invalid("Port %s is not between 1 and 65535", number);
        }
        return HostAndPort.fromParts(host, number);
    }

    private Properties properties(boolean tls)
            throws IOException
    {
        Properties properties = new Properties();
        properties.setProperty("user", user);
        properties.setProperty("source", "tidemark-sql");
        if (tls) {
            properties.setProperty("SSL", "true");
            certificate.ifPresent(file -> properties.setProperty("SSLTrustStorePath", checkCertificate(file).toString()));
            Optional<String> password = Passwords.fromEnvironment();
            if (password.isPresent() || askPassword) {
                properties.setProperty("password", password.isPresent() ? password.orElseThrow() : Passwords.ask("Password for %s: ".formatted(user)));
            }
        }
        return properties;
    }

    private static Path checkCertificate(Path file)
    {
        try {
            if (PemReader.readCertificateChain(ServerOptions.readable("--certificate", file).toFile()).isEmpty()) {
                throw invalid("--certificate names %s, which has no line BEGIN CERTIFICATE. Give a PEM file", file);
            }
            return file;
        }
        catch (IOException | GeneralSecurityException e) {
            throw invalid("--certificate names %s, which is not a certificate in PEM: %s", file, e.getMessage());
        }
    }

    private void startSession(TrinoConnection connection)
            throws SQLException
    {
        Map<String, String> properties = new LinkedHashMap<>(session);
        if (asOf.isPresent()) {
            List<String> pins = asOfProperties(connection);
            if (pins.isEmpty()) {
                throw invalid("--as-of pins Paimon catalogs, but the server shows none to the user '%s'", user);
            }
            for (String pin : pins) {
                if (properties.put(pin, asOf.orElseThrow()) != null) {
                    throw invalid("Give either --as-of or --session %s", pin);
                }
            }
        }
        try {
            properties.forEach(connection::setSessionProperty);
        }
        catch (IllegalArgumentException e) {
            throw invalid("%s. Set it with the statement SET SESSION", e.getMessage());
        }
        if (schema.isPresent()) {
            connection.setSchema(schema.orElseThrow());
        }
    }

    // Access rules may deny the system table that lists the catalogs, but not this statement
    private static List<String> asOfProperties(Connection connection)
            throws SQLException
    {
        List<String> names = new ArrayList<>();
        try (Statement statement = connection.createStatement(); ResultSet rows = statement.executeQuery("SHOW SESSION LIKE '%.as!_of' ESCAPE '!'")) {
            while (rows.next()) {
                names.add(rows.getString(1));
            }
        }
        return names;
    }

    private void checkLogin(Connection connection, HostAndPort address, boolean tls)
            throws SQLException
    {
        try (Statement statement = connection.createStatement(); ResultSet rows = statement.executeQuery("VALUES 1")) {
            while (rows.next()) {
                // Trino takes a query whose result is not read to its end for cancelled
            }
        }
        catch (SQLException e) {
            throw explain(e, address, tls);
        }
    }

    private SQLException explain(SQLException failure, HostAndPort address, boolean tls)
    {
        List<Throwable> causes = Throwables.getCausalChain(failure);
        String advice;
        if (String.valueOf(failure.getMessage()).contains("Authentication failed")) {
            advice = askPassword || Passwords.fromEnvironment().isPresent()
                    ? "does not know the user '%s' with that password".formatted(user)
                    : "wants a password for the user '%s'. Pass --password to be asked for it, or set %s".formatted(user, Passwords.VARIABLE);
        }
        else if (causes.stream().anyMatch(SSLPeerUnverifiedException.class::isInstance)) {
            advice = "has a certificate for other names. Give --server one of those";
        }
        else if (causes.stream().anyMatch(GeneralSecurityException.class::isInstance)) {
            advice = "has a certificate that is not trusted (%s). Pass it, or its issuer's, with --certificate PEM".formatted(causes.getLast().getMessage());
        }
        else if (causes.stream().anyMatch(SSLException.class::isInstance)) {
            advice = "does not speak TLS. Use http://, and no --certificate";
        }
        else if (!tls && causes.stream().anyMatch(IOException.class::isInstance)) {
            advice = "does not answer plain HTTP. If it has --tls, give --server https://HOST or --certificate PEM";
        }
        else {
            return failure;
        }
        return new SQLException("The server at %s %s".formatted(address, advice), failure);
    }

    /**
     * The driver would retry a refused connection for minutes.
     */
    private static void checkListening(HostAndPort address)
            throws IOException
    {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(address.getHost(), address.getPort()), CONNECT_TIMEOUT_MILLIS);
        }
        catch (IOException e) {
            throw new IOException("No server on port %s of %s. Start one with: bin/tidemark serve --warehouse DIR"
                    .formatted(address.getPort(), address.getHost()), e);
        }
    }
}
