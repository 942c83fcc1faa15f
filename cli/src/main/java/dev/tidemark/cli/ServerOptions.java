package dev.tidemark.cli;

import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import dev.tidemark.server.PasswordFile;
import io.airlift.security.pem.PemReader;
import io.trino.plugin.base.security.FileBasedSystemAccessControlRules;
import io.trino.plugin.base.util.JsonUtils;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

import static dev.tidemark.ingest.Setting.invalid;

/**
 * Who can reach a server, and what else it loads.
 */
final class ServerOptions
{
    @Option(names = "--listen", paramLabel = "ADDRESS", description = "The address to listen on, or 0.0.0.0 for all. "
            + "Any but loopback needs --tls and --password-file. Default: 127.0.0.1.")
    Optional<String> listen = Optional.empty();

    @Option(names = "--tls", paramLabel = "PEM", description = "Speak only HTTPS, with the private key and the certificate chain in this file.")
    Optional<Path> tls = Optional.empty();

    @Option(names = "--password-file", paramLabel = "FILE", description = "Let in only the users of this file, which add-user writes. Needs --tls.")
    Optional<Path> passwordFile = Optional.empty();

    @Option(names = "--access-rules", paramLabel = "FILE", description = "Who may do what: the JSON rules of Trino's file-based access control.")
    Optional<Path> accessRules = Optional.empty();

    @Option(names = "--plugins", paramLabel = "DIR", description = "More Trino plugins, each in a subfolder. Their catalog files go into the configuration.")
    List<Path> plugins = new ArrayList<>();

    /**
     * Empty if the flags leave the address to Trino's configuration.
     */
    Optional<InetAddress> address()
    {
        return listen.map(ServerOptions::resolve).or(() -> tls.map(_ -> InetAddresses.forString("127.0.0.1")));
    }

    /**
     * Refuses what would be unsafe, and what Trino would find wrong only after it has started.
     */
    void check(Consumer<String> warnings)
            throws IOException
    {
        if (address().filter(address -> !address.isLoopbackAddress()).isPresent() && (tls.isEmpty() || passwordFile.isEmpty())) {
            throw invalid("--listen %s would let other machines in, so it needs both --tls PEM and --password-file FILE", listen.orElseThrow());
        }
        if (passwordFile.isPresent() && tls.isEmpty()) {
            throw invalid("--password-file needs --tls PEM, since Trino and its clients send no password without TLS");
        }
        if (tls.isPresent()) {
            checkCertificate(readable("--tls", tls.orElseThrow()), warnings);
        }
        if (passwordFile.isPresent() && new PasswordFile(passwordFile.orElseThrow()).read().isEmpty()) {
            warnings.accept("warning: %s has no users, so nobody can log in. Add one with 'tidemark add-user'".formatted(passwordFile.orElseThrow()));
        }
        if (accessRules.isPresent()) {
            checkRules(readable("--access-rules", accessRules.orElseThrow()));
            if (passwordFile.isEmpty()) {
                warnings.accept("warning: Without --password-file a client can give any user's name, so the access rules keep nobody out");
            }
        }
        for (Path folder : plugins) {
            checkPlugins(folder);
        }
    }

    static Path readable(String flag, Path file)
    {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw invalid("%s names %s, which is not a file that can be read", flag, file);
        }
        return file;
    }

    private static void checkCertificate(Path pem, Consumer<String> warnings)
    {
        X509Certificate certificate;
        try {
            certificate = (X509Certificate) PemReader.loadKeyStore(pem.toFile(), pem.toFile(), Optional.empty()).getCertificate("key");
        }
        catch (IOException | GeneralSecurityException | RuntimeException e) {
            throw invalid("--tls needs one PEM file with a private key that has no passphrase, and its certificate: cat key.pem certificate.pem. "
                    + "%s is not one: %s", pem, e.getMessage());
        }
        Instant end = certificate.getNotAfter().toInstant();
        if (end.isBefore(Instant.now())) {
            warnings.accept("warning: The certificate in %s expired at %s, so clients will refuse it".formatted(pem, end));
        }
    }

    private static void checkRules(Path file)
    {
        try {
            JsonUtils.parseJson(file, "", FileBasedSystemAccessControlRules.class);
        }
        catch (RuntimeException e) {
            throw invalid("%s does not hold Trino's access rules, as JSON in UTF-8: %s", file, Throwables.getRootCause(e).getMessage());
        }
    }

    private static void checkPlugins(Path folder)
            throws IOException
    {
        if (!Files.isDirectory(folder)) {
            throw invalid("--plugins names %s, which is not a folder", folder);
        }
        if (folder.toAbsolutePath().toString().contains(",")) {
            throw invalid("--plugins names %s, but Trino takes no comma in that path. Give a link to it, or repeat the flag for several folders", folder);
        }
        try (Stream<Path> files = Files.list(folder)) {
            if (files.anyMatch(file -> file.toString().endsWith(".jar"))) {
                throw invalid("--plugins names %s, which has jars of its own. Name the folder that has a subfolder for each plugin", folder);
            }
        }
    }

    private static InetAddress resolve(String text)
    {
        if (text.isBlank() || text.matches("\\d+|([^:]*|\\[.*]):\\d+")) {
            throw invalid("--listen takes an address such as 0.0.0.0, but is '%s'. The port is set with --port", text);
        }
        try {
            return InetAddress.getByName(text);
        }
        catch (UnknownHostException _) {
            throw invalid("--listen names '%s', which is neither an address nor a known host", text);
        }
    }
}
