package dev.tidemark.ingest.file;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The files that must load without a named encoding. Statistical detectors fail on several: short ones, and those with one late accent.
 */
final class TestTextInput
{
    private static final Charset WINDOWS_1252 = Charset.forName("windows-1252");
    private static final List<String> WESTERN = List.of("Zürich", "Straße", "Größe", "ação", "São Paulo", "5 €", "it’s", "m²");

    @TempDir
    Path directory;

    private final List<String> notices = new ArrayList<>();

    @Test
    void testUnicode()
            throws IOException
    {
        for (String word : List.of("plain", "~{x~}", "José", "zażółć", "Москва", "北京", "😀")) {
            for (String text : files(word)) {
                for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE)) {
                    assertThat(read(text, charset, Optional.empty())).as("%s in %s", word, charset).isEqualTo(text);
                }
            }
        }
        assertThat(read("", UTF_8, Optional.empty())).isEmpty();
        assertThat(notices).isEmpty();
    }

    @Test
    void testWindows1252ComesWithANotice()
            throws IOException
    {
        for (String word : WESTERN) {
            for (String text : files(word)) {
                notices.clear();
                assertThat(read(text, WINDOWS_1252, Optional.empty())).as(word).isEqualTo(text);
                assertThat(notices).singleElement().asString().endsWith("is read as windows-1252. If that is wrong, pass --encoding");
            }
        }
    }

    @Test
    void testOtherCodePagesMustBeNamed()
            throws IOException
    {
        for (List<String> sample : List.of(List.of("windows-1251", "Москва"), List.of("GBK", "北京"), List.of("Shift_JIS", "やまだ"))) {
            Charset charset = Charset.forName(sample.getFirst());
            for (String text : files(sample.getLast())) {
                assertThatThrownBy(() -> read(text, charset, Optional.empty())).as("%s", charset).isInstanceOf(CharacterCodingException.class);
                assertThat(read(text, charset, Optional.of(charset))).isEqualTo(text);
            }
        }
    }

    @Test
    void testByteOrderMarkOutranksTheNamedEncoding()
            throws IOException
    {
        for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE)) {
            assertThat(read("\uFEFFname\nZürich\n", charset, Optional.of(WINDOWS_1252))).isEqualTo("name\nZürich\n");
        }
    }

    /**
     * A short file, one that is ASCII up to its last line, and one that has the word throughout.
     */
    private static List<String> files(String word)
    {
        String line = "1," + word + "\n";
        return List.of("id,name\n" + line, "id,name\n" + "2,open order\n".repeat(8_000) + line, "id,name\n" + line.repeat(300));
    }

    private String read(String text, Charset saved, Optional<Charset> named)
            throws IOException
    {
        try (Reader reader = TextInput.ofFile(Files.writeString(directory.resolve("input"), text, saved), named, notices::add).open()) {
            return reader.readAllAsString();
        }
    }
}
