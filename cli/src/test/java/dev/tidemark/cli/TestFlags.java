package dev.tidemark.cli;

import dev.tidemark.ingest.Setting;
import org.junit.jupiter.api.Test;

import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

final class TestFlags
{
    @Test
    void testEverySettingThatAMessageNamesIsAFlag()
    {
        List<String> flags = Tidemark.commandLine().getSubcommands().values().stream()
                .flatMap(command -> command.getCommandSpec().optionsMap().keySet().stream())
                .toList();
        assertThat(List.of(Setting.values())).map(Setting::toString).isSubsetOf(flags);
    }
}
