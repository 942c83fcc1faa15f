package dev.tidemark.server;

import at.favre.lib.crypto.bcrypt.BCrypt;
import at.favre.lib.crypto.bcrypt.LongPasswordStrategies;
import com.google.common.base.CharMatcher;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

/**
 * A file with a line {@code name:hash} for each user, as Trino reads it and {@code htpasswd -B} writes it.
 * No message holds a line of it, since a line may be a password that was pasted by mistake.
 */
public record PasswordFile(Path path)
{
    private static final int COST = 10;
    // bcrypt ignores whatever follows
    private static final int MAX_PASSWORD_BYTES = 72;
    // A name travels in an HTTP header, and a colon would end it
    private static final Pattern NAME = Pattern.compile("[!-~&&[^:#]]([ -~&&[^:]]*[!-~&&[^:]])?");
    private static final Pattern HASH = Pattern.compile("\\$2[aby]\\$(0[4-9]|1\\d)\\$[./A-Za-z0-9]{53}");
    private static final CharMatcher PADDING = CharMatcher.whitespace().or(CharMatcher.is('\uFEFF'));

    /**
     * The hash of each user's password.
     */
    public Map<String, String> read()
            throws IOException
    {
        if (!Files.isRegularFile(path) || !Files.isReadable(path)) {
            throw new IOException("The password file %s does not exist, or cannot be read. 'tidemark add-user' makes one".formatted(path));
        }
        return parse(lines(Files.readAllBytes(path)));
    }

    /**
     * The file is changed in place, so that it keeps its owner when root adds a user for a service.
     *
     * @param replace whether the user may exist already
     */
    public void put(String user, String password, boolean replace)
            throws IOException
    {
        checkName(user);
        String line = user + ":" + hash(password);
        try (FileChannel file = FileChannel.open(
                path, Set.of(CREATE, READ, WRITE), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            file.lock();
            List<String> lines = new ArrayList<>(lines(Channels.newInputStream(file).readAllBytes()));
            if (!parse(lines).containsKey(user)) {
                lines.add(line);
            }
            else if (replace) {
                lines.replaceAll(old -> nameOf(old).equals(Optional.of(user)) ? line : old);
            }
            else {
                throw new IOException("%s has the user '%s' already. To give them a new password, pass --replace".formatted(path, user));
            }
            ByteBuffer content = UTF_8.encode(String.join("\n", lines) + "\n");
            while (content.hasRemaining()) {
                file.write(content, content.position());
            }
            file.truncate(content.limit());
            file.force(true);
        }
    }

    public static void checkName(String user)
            throws IOException
    {
        if (!NAME.matcher(user).matches()) {
            throw new IOException("A user's name must be printable ASCII without a colon, and must not begin with # or begin or end with a space");
        }
    }

    static boolean matches(String password, String hash)
    {
        BCrypt.Verifyer verifier = BCrypt.verifyer(BCrypt.Version.VERSION_2Y, LongPasswordStrategies.truncate(BCrypt.Version.VERSION_2Y));
        return verifier.verify(password.getBytes(UTF_8), hash.getBytes(UTF_8)).verified;
    }

    static String hash(String password)
            throws IOException
    {
        if (password.isEmpty() || password.getBytes(UTF_8).length > MAX_PASSWORD_BYTES) {
            throw new IOException("A password must have from 1 to %s bytes".formatted(MAX_PASSWORD_BYTES));
        }
        if (!ISO_8859_1.newEncoder().canEncode(password)) {
            throw new IOException("A password can have only Latin-1 characters, since Trino's clients send no others");
        }
        return BCrypt.with(BCrypt.Version.VERSION_2Y).hashToString(COST, password.toCharArray());
    }

    private Map<String, String> parse(List<String> lines)
            throws IOException
    {
        Map<String, String> hashes = new LinkedHashMap<>();
        for (int index = 0; index < lines.size(); index++) {
            String line = lines.get(index);
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            String place = "Line %s of the password file %s".formatted(index + 1, path);
            String hash = line.substring(line.indexOf(':') + 1).strip();
            String user = nameOf(line).filter(name -> NAME.matcher(name).matches() && HASH.matcher(hash).matches()).orElseThrow(() -> new IOException(
                    place + " is not a name, a colon and a bcrypt hash, in UTF-8. Remove it, and add the user with 'tidemark add-user' or 'htpasswd -B'"));
            if (hashes.put(user, hash) != null) {
                throw new IOException("%s repeats the user '%s'. Remove one of the two lines".formatted(place, user));
            }
        }
        return hashes;
    }

    private static List<String> lines(byte[] content)
    {
        return new String(content, UTF_8).lines().map(PADDING::trimFrom).toList();
    }

    private static Optional<String> nameOf(String line)
    {
        return Optional.of(line.indexOf(':')).filter(colon -> colon > 0).map(colon -> line.substring(0, colon).strip());
    }
}
