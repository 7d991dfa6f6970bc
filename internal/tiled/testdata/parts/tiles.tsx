<tileset name="tiles" tilewidth="10" tileheight="10">
 <tile id="1"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="2"><objectgroup><object id="1"><polygon points="0,0 6,0 0,2"/></object></objectgroup></tile>
 <tile id="3" type="tree">
  <properties><property name="height" type="int" value="30"/></properties>
  <image source="tree.png" width="10" height="30"/>
  <objectgroup><object id="1" x="4" y="26" width="2" height="4"/></objectgroup>
 </tile>
</tileset>
