<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
    <modelVersion>4.0.0</modelVersion>

    <parent>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-root</artifactId>
        <version>1.0.0-SNAPSHOT</version>
    </parent>

    <artifactId>tidemark-server</artifactId>
    <description>Starts an unmodified Trino, and checks its logins</description>

    <dependencies>
        <dependency>
            <groupId>at.favre.lib</groupId>
            <artifactId>bcrypt</artifactId>
            <version>0.10.2</version>
        </dependency>

        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-main</artifactId>
        </dependency>

        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-tpch</artifactId>
            <scope>runtime</scope>
        </dependency>
    </dependencies>

    <build>
        <resources>
            <resource>
                <directory>src/main/resources</directory>
                <filtering>true</filtering>
            </resource>
        </resources>

        <plugins>
            <plugin>
                <groupId>org.apache.maven.plugins</groupId>
                <artifactId>maven-antrun-plugin</artifactId>
                <executions>
                    <execution>
                        <id>install-server</id>
                        <goals>
                            <goal>run</goal>
                        </goals>
                        <phase>package</phase>
                        <configuration>
                            <target>
                                <delete dir="${tidemark.home}/server" />
                                <copy flatten="true" todir="${tidemark.home}/server">
                                    <file file="${project.build.directory}/${project.build.finalName}.jar" />
                                    <restrict>
                                        <path refid="maven.runtime.classpath" />
                                        <name name="*.jar" />
                                    </restrict>
                                </copy>
                                <!-- These plugins are among the server's libraries. Each has a jar that declares it and points to them. -->
                                <macrodef name="declare-plugin">
                                    <attribute name="name" />
                                    <attribute name="class" />
                                    <sequential>
                                        <mkdir dir="${tidemark.home}/plugins/@{name}" />
                                        <manifestclasspath jarfile="${tidemark.home}/plugins/@{name}/@{name}.jar" property="@{name}.libraries">
                                            <classpath>
                                                <fileset dir="${tidemark.home}/server" />
                                            </classpath>
                                        </manifestclasspath>
                                        <jar destfile="${tidemark.home}/plugins/@{name}/@{name}.jar">
                                            <service provider="@{class}" type="io.trino.spi.Plugin" />
                                            <manifest>
                                                <attribute name="Class-Path" value="${@{name}.libraries}" />
                                            </manifest>
                                        </jar>
                                    </sequential>
                                </macrodef>
                                <declare-plugin class="io.trino.plugin.tpch.TpchPlugin" name="tpch" />
                                <declare-plugin class="dev.tidemark.server.PasswordFilePlugin" name="password-file" />
                                <declare-plugin class="dev.tidemark.server.AccessRulesPlugin" name="access-rules" />
                            </target>
                        </configuration>
                    </execution>
                </executions>
            </plugin>
        </plugins>
    </build>
</project>
